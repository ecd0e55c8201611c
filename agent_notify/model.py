"""The words that every layer shares."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

BLOCKED = ("approval", "question", "plan")
KINDS = (*BLOCKED, "finished", "failed")
CATEGORIES = ("info", "progress", "attention")
DETAILS = ("none", "project", "title", "full")

Status = Literal["submitted", "suppressed", "rejected", "unknown"]


@dataclass
class Origin:
    """Where a hook, `send` or the MCP server ran, as `origin.capture` saw it."""

    env: dict[str, str] = field(default_factory=dict)
    ancestors: list[int] = field(default_factory=list)  # Process ids, the parent first.


class Message(NamedTuple):
    """A notification worded for one channel. Its text is free of control characters."""

    title: str
    body: str
    kind: str  # One of KINDS, or of CATEGORIES for `send`.
    token: str  # 32 hex digits that name this notification and reveal nothing.
    agent: str = ""
    session: str = ""
    request_id: str = ""

    @property
    def urgent(self) -> bool:
        return self.kind in (*BLOCKED, "attention")


class Outcome(NamedTuple):
    """What became of one attempt on one channel. It never holds a secret or a raw error."""

    status: Status
    reason: str  # A stable snake_case code.
    explanation: str = ""  # One plain sentence: the cause and, where there is one, the fix.
    retry_after: float | None = None  # Only when rejected: seconds until another try may work.
    handle: str = ""  # What any later process needs to withdraw it.


class Presence(NamedTuple):
    """What the desktop says of its user. None means that it cannot tell."""

    locked: bool | None = None
    idle: float | None = None  # Seconds since the last input.
    do_not_disturb: bool | None = None


class Check(NamedTuple):
    """One line of `doctor`."""

    subject: str  # "Claude Code", "desktop", "webhook.phone"
    name: str  # "found", "wired", "daemon"
    status: Literal["ok", "note", "broken"]
    detail: str
    fix: str = ""
