"""What is known of one session. `waits` changes it, and the history stores it."""

from dataclasses import dataclass, field
from typing import TypeVar

from agent_notify.core.events import BLOCKED, Origin
from agent_notify.text import dotted

MEMORY = 64  # How many recent turns, marks, calls and teammates a session remembers.
TURN = "turn"  # The mark of an event that began or ended a turn.

T = TypeVar("T")


def session_key(agent: str, session: str) -> str:
    return f"{agent}:{session}" if session else ""


@dataclass
class Request:
    """One approval, question or plan that has not been answered."""

    actor: str
    at: float
    lasting: bool = False
    id: str = ""
    kind: str = ""
    text: str = ""
    call: str = ""  # The id of the tool call that asks, where the agent gives it.
    doubt: str = ""  # Why nobody seems to be asked. It is no wait until evidence clears this.
    dismissed: bool = False
    is_answered: bool = False  # An answer from outside is on its way to the agent.


@dataclass
class Wait:
    """A blocked wait takes its id, kind and text from the oldest request that is open."""

    id: str
    kind: str
    since: float
    due: float
    turn: str = ""
    key: str = ""
    cause: str = ""
    text: str = ""
    length: float | None = None
    hinted: bool = False  # The agent said again that it waits, so the hold is not extended.
    confirmed: bool = False  # The agent's own state showed it waiting.
    must_tell: bool = False  # It is told even if another turn follows at once.
    dismissed: bool = False  # The user has seen the finish, or taken down a blocked wait's alerts.
    visited: float = 0.0  # When the user last went to it.
    token: str = ""  # The token of its notice, once the hold is over.

    @property
    def is_blocked(self) -> bool:
        return self.kind in BLOCKED


@dataclass
class Session:
    agent: str
    id: str
    updated: float = 0.0
    ended: bool = False
    wait: Wait | None = None
    requests: dict[str, Request] = field(default_factory=dict)
    turn: str = ""
    began: float | None = None  # When the running turn began, or None between turns.
    paused: float | None = None  # When the turn stopped for background work that will wake it.
    past_turns: dict[str, float] = field(default_factory=dict)
    marks: dict[str, float] = field(default_factory=dict)  # See `mark`.
    calls: dict[str, list[str]] = field(default_factory=dict)  # The running calls of each key.
    has_asked: bool = False  # A request was opened in this turn.
    retrying_since: float | None = None  # When the latest call to the model failed, if it did.
    count: int = 0  # How many request ids have been made up for it.
    wakers: list[str] = field(default_factory=list)  # As its last finish listed them.
    self_driven: bool = False  # Nobody prompted the latest turn.
    teammates: int = 0  # As its last finish counted them.
    # Each teammate that has gone idle, and whether it is a session of its own.
    idle_teammates: dict[str, bool] = field(default_factory=dict)
    subagents: dict[str, float] = field(default_factory=dict)  # When each running one began.
    # The rest says where the session runs. The worker fills it in.
    host: str = ""  # The name of the machine, if it is not this one.
    host_id: str = ""  # See `Origin.host_id`.
    unreachable: bool = False  # Its machine has not been heard for too long.
    login: str = ""
    variable_names: list[str] = field(default_factory=list)  # Those that its `Origin.secrets` had.
    origin: Origin = field(default_factory=Origin)
    pid: int = 0
    process_start: float = 0.0  # Tells the process from a later one with its id, or is 0.
    installed: bool = False
    headless: bool = False
    neutral: bool = False
    nested: bool = False
    run_by_an_agent: bool = False  # See `Event`. A terminal can inherit that, so it is no proof.
    role: str = ""  # See `Event.role`.
    forked: bool = False
    failures_unreported: bool = False  # The agent's release has no hook for a failed turn.
    project: str = ""
    branch: str = ""
    folders: list[str] = field(default_factory=list)  # The names of those it began and works in.
    given_name: str = ""  # From `rename`.
    number: int = 1  # It tells apart live sessions of one agent that would read the same.
    one_shot: bool = False
    title: str = ""
    in_quiet_folder: bool = False
    # The rest is never stored.
    cwd: str = ""
    transcript: str = ""
    home: str = ""
    arguments: list[str] | None = None  # The agent's command-line arguments, if they are known.
    wants_title: bool = False
    is_examined: bool = False  # This worker has looked for its process.

    @property
    def key(self) -> str:
        return session_key(self.agent, self.id)

    @property
    def state(self) -> str:
        if self.unreachable:
            return "unreachable"
        return self.wait.kind if self.wait else "idle" if self.began is None else "working"

    @property
    def is_seen(self) -> bool:
        """Whether its wait is a finish or failure that the user has seen."""
        return bool(self.wait and self.wait.dismissed and not self.wait.is_blocked)

    @property
    def is_waiting(self) -> bool:
        return self.wait is not None and not self.is_seen

    @property
    def unnumbered_name(self) -> str:
        name = self.given_name or dotted(self.project, self.branch)
        return f"{self.host}: {name}" if self.host else name

    @property
    def name(self) -> str:
        """What people read on its banners and in `status`."""
        if self.number == 1:
            return self.unnumbered_name
        return f"{self.unnumbered_name} #{self.number}".lstrip()

    @property
    def open_requests(self) -> list[Request]:
        """The requests that a person is being asked, in the order that they were heard of."""
        return [request for request in self.requests.values() if not request.doubt]

    @property
    def doubted_requests(self) -> list[Request]:
        return [request for request in self.requests.values() if request.doubt]

    @property
    def helper_role(self) -> str:
        """Why the session works for another agent and not for a person, if it does."""
        is_nested = self.nested or (self.run_by_an_agent and self.headless)
        return "nested" if is_nested else self.role

    def next_request_id(self, turn: str) -> str:
        self.count += 1
        return f"{turn or 'wait'}:{self.count}"

    def mark(self, name: str, at: float) -> None:
        """Note that something ended at this time, so that an earlier event can be ignored."""
        remember(self.marks, name, max(at, self.marks.pop(name, 0)))

    @property
    def turn_changed(self) -> float:
        """When a turn last began or ended."""
        return self.marks.get(TURN, 0.0)

    def is_marked_after(self, at: float, *names: str) -> bool:
        return any(self.marks.get(name, 0) > at for name in names)

    def enter_turn(self, turn: str, at: float) -> None:
        if turn != self.turn:
            self.has_asked, self.retrying_since = False, None
        if turn and turn != self.turn:
            if self.turn:
                remember(self.past_turns, self.turn, at)
            self.turn = turn


def remember(recent: dict[str, T], key: str, value: T) -> None:
    """Add an entry, and forget the oldest one if there are too many."""
    recent[key] = value
    if len(recent) > MEMORY:
        del recent[next(iter(recent))]
