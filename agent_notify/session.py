"""What is known of one session. `waits` changes it, and the history stores it."""

from dataclasses import dataclass, field

from agent_notify.model import BLOCKED, Event, Origin, session_key


@dataclass
class Request:
    actor: str
    at: float
    lasting: bool = False


@dataclass
class Wait:
    id: str
    kind: str
    since: float
    due: float
    turn: str = ""
    key: str = ""
    cause: str = ""
    text: str = ""
    length: float | None = None
    echoed: bool = False  # The agent repeated that somebody is being asked.
    witnessed: bool = False  # The agent's own state showed it waiting.
    owed: bool = False  # To be told even if another turn follows at once.
    token: str = ""  # Of its notice, once the hold is over.

    @property
    def blocked(self) -> bool:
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
    began: float | None = None  # When the running turn did; None between turns.
    past_turns: dict[str, float] = field(default_factory=dict)
    marks: dict[str, float] = field(default_factory=dict)
    calls: dict[str, list[str]] = field(default_factory=dict)  # The running calls of each key.
    has_asked: bool = False  # In this turn.
    stumbled: float | None = None
    count: int = 0
    # The rest says where the session runs. The worker fills it in.
    desk: str = ""
    origin: Origin = field(default_factory=Origin)
    pid: int = 0
    born: float = 0.0  # Tells the process from a later one with its id; 0 if unknown.
    installed: bool = False
    headless: bool = False
    nested: bool = False
    project: str = ""
    branch: str = ""
    title: str = ""
    in_quiet_folder: bool = False
    # Never stored.
    cwd: str = ""
    transcript: str = ""
    home: str = ""
    subcommand: str = ""  # That the user started the agent with.
    wants_title: bool = False
    early: Event | None = None  # A request that may have overtaken its own call.

    @property
    def key(self) -> str:
        return session_key(self.agent, self.id)

    @property
    def state(self) -> str:
        return self.wait.kind if self.wait else "idle" if self.began is None else "working"
