"""A notification on its way: the notice, its delivery on a channel, and the alert sent there."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from agent_notify.core.events import BLOCKED, KINDS
from agent_notify.core.offers import Button
from agent_notify.core.session import session_key
from agent_notify.core.settings import Scope

CATEGORIES = ("info", "progress", "attention")
DETAILS = ("none", "project", "title", "full", "request", "message")
SHOWING_REQUESTS = ("request", "message")
SNOOZED_KINDS = ("finished", "info", "progress")

Status = Literal["submitted", "suppressed", "rejected", "unknown"]
# This is what is known of an alert that went out. With "no_answer", ask again soon.
Showing = Literal["there", "gone", "no_answer"]


@dataclass
class Notice:
    """Something to tell the user, before it is worded for a channel."""

    token: str  # 32 hex digits that name the notice and reveal nothing.
    at: float
    kind: str  # One of KINDS or CATEGORIES. "problem" and "answer" are lines that only `log` shows.
    agent: str = ""
    agent_label: str = ""
    session: str = ""
    request_id: str = ""
    project: str = ""
    branch: str = ""
    session_name: str = ""
    host: str = ""  # The machine that relayed it, if one did.
    length: float | None = None  # How long the turn took.
    cause: str = ""
    title: str = ""  # The session's title, or the one given to `send`.
    text: str = ""  # The question or the tool's name, or the body given to `send`.
    headless: bool = False
    in_quiet_folder: bool = False
    installed: bool = False  # It came through a command that setup wrote.
    variable_names: list[str] = field(default_factory=list)  # See `Session.variable_names`.
    terminal: str = ""  # The name under which the history keeps the terminal that it leads to.
    navigation: str = ""  # For `send`: "available", "unavailable" or "disabled".
    # For a banner of `doctor --try`, this says what a click did, or is "".
    arrival: str | None = None
    digest: str = ""  # For `send`: a hash of the content, which tells a replay from a conflict.
    offered: list[str] = field(default_factory=list)  # The channels that got its text or buttons.
    buttons_on: list[str] | None = None  # Those among them whose alert has buttons now.
    is_pushed: bool = False  # The machine that relayed it sends it to a phone itself.
    muted_until: float = 0.0  # The paired desktop has asked that it stay off the phone until then.
    is_for_the_desktop: bool = False  # It answers a click, and goes to no other channel.
    missed: bool = False  # It came while this desktop slept.
    closed: str = ""  # Why its wait ended, once it has.
    closed_at: float = 0.0
    closed_by_hand: str = ""  # The handle of its banner, if the user has taken that down.
    # For each channel, this has the status, reason and explanation of the last withdrawal.
    withdrawals: dict[str, list[str]] = field(default_factory=dict)
    # A blocked wait lists the "request_id", "kind" and "text" of each open request, oldest first.
    requests: list[dict[str, str]] = field(default_factory=list)

    @property
    def session_key(self) -> str:
        """What a machine sends outside any session must not count as sent from here."""
        if self.host and not self.session:
            return f"@{self.host}"
        return session_key(self.agent, self.session)

    @property
    def scope(self) -> Scope:
        return Scope(self.agent, self.project, self.host)

    @property
    def is_a_trial(self) -> bool:
        return self.arrival is not None

    @property
    def is_wait(self) -> bool:
        return self.kind in KINDS

    @property
    def is_blocked(self) -> bool:
        return self.kind in BLOCKED

    def for_kinds(self, kinds: tuple[str, ...]) -> "Notice":
        """The notice as a channel with these kinds tells it: as its oldest request of one."""
        for request in self.requests:
            if request["kind"] in kinds:
                request_id = request["request_id"]
                kind = request["kind"]
                text = request["text"]
                return replace(self, request_id=request_id, kind=kind, text=text)
        return self


class Outcome(NamedTuple):
    """What became of one attempt on one channel. It never holds a secret or a raw error."""

    status: Status
    reason: str  # A stable snake_case code.
    explanation: str = ""  # One plain sentence with the cause and, where there is one, the fix.
    retry_after: float | None = None  # After a rejection, the seconds until another try may work.
    handle: str = ""  # What any later process needs to withdraw the alert.


WITHDRAWN = Outcome("submitted", "withdrawn")
NEVER = 1e15  # This time never comes. A delivery with it as its target is only looked at.


@dataclass
class Delivery:
    """A notice on one channel: what has become of it, and when to look at it next."""

    token: str
    channel: str  # "desktop", "push", "webhook.NAME" or "command.NAME"
    login: str
    target: float  # When it ought to go out.
    due: float | None  # When to look at it next, or None if there is nothing left to do.
    status: str = "queued"  # It becomes "sending", and then a Status.
    reason: str = ""
    explanation: str = ""
    handle: str = ""
    attempts: int = 0

    def take_outcome(self, outcome: Outcome) -> None:
        self.status = outcome.status
        self.reason = outcome.reason
        self.explanation = outcome.explanation
        self.handle = outcome.handle


class Alert(NamedTuple):
    """A notice worded for one channel. Its text is free of control characters."""

    title: str
    body: str
    kind: str
    token: str
    agent: str = ""
    session: str = ""
    request_id: str = ""
    clickable: bool = True
    stays: bool = False  # Nobody is there now, so its banner must not time out.
    buttons: tuple[Button, ...] = ()
    session_name: str = ""  # For a desktop that lists the buttons of all its banners in one menu.
    is_silent: bool = False  # It only replaces an alert that has already made its sound.

    @property
    def urgent(self) -> bool:
        return self.kind in (*BLOCKED, "attention")


class Snooze(NamedTuple):
    scope: str  # A session's key, or "" for every session.
    until: float
    everything: bool

    def covers(self, session_key: str, kind: str) -> bool:
        return self.scope in ("", session_key) and (self.everything or kind in SNOOZED_KINDS)
