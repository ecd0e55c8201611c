"""The words that every layer shares."""

from dataclasses import dataclass, field, replace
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


EventType = Literal[
    "start",  # The session exists.
    "prompt",  # The user spoke, so every wait is over.
    "resume",  # The agent went back to work by itself.
    "call",  # A tool call began.
    "ask",  # A request for the user.
    "echo",  # Word that some request is open, without saying which.
    "answer",  # One request or tool call is over.
    "settle",  # All of one actor's requests are over.
    "stumble",  # A model request failed, and may be retried.
    "recover",  # A model request succeeded.
    "finish",  # The turn ended, as `finished` or `failed`.
    "pause",  # What seemed a finish was none: background work will wake the turn.
    "teammate_idle",  # A teammate has stopped working.
    "idle",  # The agent says that it has been waiting for a prompt for a while.
    "busy",  # The agent is not waiting yet, so the hold goes on.
    "stop",  # The turn ended with nothing to tell.
    "end",  # The session is over.
]


@dataclass
class Event:
    """One thing that happened in a session, in the same words for every agent."""

    type: EventType
    at: float
    agent: str = ""
    session: str = ""
    turn: str = ""
    actor: str = ""  # A subagent's id; "" is the session's own agent.
    kind: str = ""
    id: str = ""  # The request id, where the agent gives one.
    key: str = ""  # Pairs a request with its call and its answer.
    call: str = ""  # The tool call's id.
    cause: str = ""  # Of a failure, from a fixed list.
    excuse: str = ""  # Why this request or finish is no wait.
    lasting: bool = False  # The request stays open after its turn ends.
    alone: bool = False  # A wait of its own, never merged with another.
    certain: bool = False  # The agent's own state bears this echo out.
    quit: bool = False  # The user ended the session on purpose.
    headless: bool = False
    unprompted: bool = False  # A monitor's event began this turn.
    typed: bool = False  # The agent's own state shows that the user began this turn.
    # Of a finish: a key for each monitor or schedule that will begin another turn. A scheduled
    # prompt has the same `key`.
    wakers: list[str] = field(default_factory=list)
    teammates: int = 0  # Of a finish: how many live, working or not.
    lead: str = ""  # Of a teammate that is a session of its own: the start of its lead's id.
    role: str = ""  # "teammate" or "hidden_thread": why no person waits for this session's finish.
    forked: bool = False  # A person began the session from another one.
    pid: int = 0
    # Private: kept only where a channel's `detail` asks for them.
    title: str = ""
    text: str = ""
    # Private: never stored.
    cwd: str = ""
    working_folder: str = ""  # Where it works now, if that can differ from the project's folder.
    transcript: str = ""
    home: str = ""  # The agent's own folder.


@dataclass
class Notice:
    """One notification, before it is worded for a channel."""

    token: str
    at: float
    kind: str  # One of KINDS or CATEGORIES, or "problem" for a line that only `log` shows.
    agent: str = ""
    name: str = ""  # The agent's, as people know it.
    session: str = ""
    request_id: str = ""
    project: str = ""
    branch: str = ""
    length: float | None = None
    cause: str = ""
    title: str = ""  # The session's, or the caller's for `send`.
    text: str = ""  # The question or tool, or the caller's body.
    headless: bool = False
    in_quiet_folder: bool = False
    installed: bool = False
    place: str = ""  # Names the terminal that it leads back to.
    navigation: str = ""  # For `send`: "available", "unavailable" or "disabled".
    digest: str = ""  # For `send`: tells a replay from a conflict.
    closed: str = ""  # Why its wait ended, once it has.
    # Of a blocked wait: the "request_id", "kind" and "text" of each open request, oldest first.
    requests: list[dict[str, str]] = field(default_factory=list)

    @property
    def scope(self) -> str:
        return session_key(self.agent, self.session)

    def as_told_of(self, kinds: tuple[str, ...]) -> "Notice":
        """The notice for a channel that takes these kinds: that of the oldest such request."""
        for request in self.requests:
            if request["kind"] in kinds:
                request_id, kind, text = request["request_id"], request["kind"], request["text"]
                return replace(self, request_id=request_id, kind=kind, text=text)
        return self


@dataclass
class Delivery:
    """A notice on one channel: what has become of it, and when to look at it next."""

    token: str
    channel: str  # "desktop", "push" or "webhook.NAME"
    desk: str
    target: float  # When it ought to go out.
    due: float | None
    status: str = "queued"  # Then "sending", then a Status.
    reason: str = ""
    explanation: str = ""
    handle: str = ""
    attempts: int = 0


class Snooze(NamedTuple):
    scope: str  # A session's key; "" is every session.
    until: float
    everything: bool


def session_key(agent: str, session: str) -> str:
    return f"{agent}:{session}" if session else ""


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
