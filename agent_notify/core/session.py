"""One session, with its turn, its requests and its wait. The history stores it."""

from dataclasses import dataclass, field
from typing import TypeVar

from agent_notify.core.events import BLOCKED
from agent_notify.core.settings import Scope
from agent_notify.core.whereabouts import Whereabouts

MEMORY = 64  # How many recent turns, marks, calls and teammates a session remembers.
TURN = "turn"  # The mark of an event that began or ended a turn.

K = TypeVar("K")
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
    seen: bool = False
    is_answered: bool = False  # An answer from outside is on its way to the agent.
    copies: int = 1  # Parallel calls with one input ask under one key, each in its own dialog.
    ended_calls: list[str] = field(default_factory=list)  # Those among them that are over.


@dataclass
class Wait:
    """A blocked wait takes its id, kind and text from the oldest request to tell."""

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
    missed: bool = False  # It came while this desktop slept.
    seen: bool = False  # A blocked wait counts as seen only once the user has dismissed it.
    arrived_at: float = 0.0  # When the user last went to it.
    token: str = ""  # The token of its notice, once the hold is over.

    @property
    def is_blocked(self) -> bool:
        return self.kind in BLOCKED


@dataclass
class Session(Whereabouts):
    """The fields that it adds to its whereabouts are those of the fold, in `waits`."""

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

    @property
    def key(self) -> str:
        return session_key(self.agent, self.id)

    @property
    def scope(self) -> Scope:
        return Scope(self.agent, self.project, self.host)

    @property
    def state(self) -> str:
        if self.unreachable:
            return "unreachable"
        return self.wait.kind if self.wait else "idle" if self.began is None else "working"

    @property
    def is_seen(self) -> bool:
        """Whether its wait is a finish or failure that the user has seen."""
        return bool(self.wait and self.wait.seen and not self.wait.is_blocked)

    @property
    def is_waiting(self) -> bool:
        return self.wait is not None and not (self.is_seen or self.is_snoozed or self.is_disabled)

    @property
    def open_requests(self) -> list[Request]:
        """The requests that a person is being asked, in the order that they were heard of."""
        return [request for request in self.requests.values() if not request.doubt]

    @property
    def requests_to_tell(self) -> list[Request]:
        """Those that the user has dismissed are left out, unless there are no others."""
        return [each for each in self.open_requests if not each.seen] or self.open_requests

    @property
    def has_several_requests(self) -> bool:
        twins = (
            request.copies > 1 and len(self.calls.get(key, [])) > 1
            for key, request in self.requests.items()
        )
        return len(self.open_requests) > 1 or any(twins)

    @property
    def doubted_requests(self) -> list[Request]:
        return [request for request in self.requests.values() if request.doubt]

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
            self.has_asked = False
            self.retrying_since = None
        if turn and turn != self.turn:
            if self.turn:
                remember(self.past_turns, self.turn, at)
            self.turn = turn


def remember(recent: dict[K, T], key: K, value: T, most: int = MEMORY) -> None:
    """Add an entry, and forget the oldest one if there are too many."""
    recent[key] = value
    if len(recent) > most:
        del recent[next(iter(recent))]
