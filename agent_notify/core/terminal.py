"""Where a session runs."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypedDict


class View(NamedTuple):
    """How a session is seen from another machine."""

    where: str = ""  # Its pane.
    connection: str = ""  # SSH_CONNECTION, where the person is attached.
    mark: str = ""  # LC_AGENT_NOTIFY there, which a user may set to name their own terminal.
    shown: str = ""  # "always" outside a multiplexer, "now" in its visible pane, or else "".


class FarEnd(TypedDict):
    """What lies beyond the local ssh client of a relayed session."""

    name: str  # The machine has this name,
    machine: str  # and this id.
    wait: str  # Its report knows the wait by this id.
    where: str  # The rest are the fields of a `View`.
    connection: str
    mark: str
    shown: str


@dataclass
class Terminal:
    """`Terminal()` is the unknown terminal."""

    env: dict[str, str] = field(default_factory=dict)  # Only `origin.VARIABLES`.
    tty: str = ""  # It is empty on Windows, and for an agent inside an editor or a desktop app.
    # These run from the agent up to the first process on its tty, or else to its editor or the top.
    pids: list[int] = field(default_factory=list)
    started: list[float] = field(default_factory=list)  # Tells each from a later use of its id.
    shared: bool = False  # The session runs in a daemon, and `pids` begins with its client.
    advice: str = ""  # How the user can keep a shared daemon from hiding the terminal.
    typed_in: dict[str, str] = field(default_factory=dict)  # By tty, the window of the last prompt.
    # The full paths of tmux and its like. A click on macOS runs without the user's PATH.
    programs: dict[str, str] = field(default_factory=dict)
    link: str = ""  # It opens the session in its agent's own panel or app.
    is_sandboxed: bool = False  # Its processes have ids of their own, and cannot see its host.
    far_end: FarEnd | None = None  # With one, the rest describes the local ssh client.
    shown_until: float = 0.0  # Until then, that client is known to show the session.

    def seen_from(self, inner: "Terminal") -> "Terminal":
        """A multiplexer's client, with what was noted for the session in one of its panes."""
        return replace(self, typed_in=inner.typed_in, programs=inner.programs)

    @property
    def over_ssh(self) -> bool:
        return "SSH_CONNECTION" in self.env or "SSH_TTY" in self.env
