"""Where a session runs."""

from dataclasses import dataclass, field


@dataclass
class Terminal:
    """It is stored as JSON. `Terminal()` is the unknown terminal."""

    env: dict[str, str] = field(default_factory=dict)  # Only `origin.VARIABLES`.
    tty: str = ""  # Empty on Windows, and for an agent inside an editor or a desktop app.
    # From the agent up to the first process on its tty; with no tty, all the way up.
    pids: list[int] = field(default_factory=list)
    started: list[float] = field(default_factory=list)  # Tells each from a later use of its id.
    shared: bool = False  # The session runs in a daemon, and `pids` begins with its client.
    typed_in: dict[str, str] = field(default_factory=dict)  # By tty, the window of the last prompt.

    @property
    def remote(self) -> bool:
        return "SSH_CONNECTION" in self.env or "SSH_TTY" in self.env
