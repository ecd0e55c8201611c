"""Where a session runs."""

from dataclasses import dataclass, field, replace


@dataclass
class Terminal:
    """`Terminal()` is the unknown terminal."""

    env: dict[str, str] = field(default_factory=dict)  # Only `origin.VARIABLES`.
    tty: str = ""  # It is empty on Windows, and for an agent inside an editor or a desktop app.
    # These run from the agent up to the first process on its tty, or with no tty to the top.
    pids: list[int] = field(default_factory=list)
    started: list[float] = field(default_factory=list)  # Tells each from a later use of its id.
    shared: bool = False  # The session runs in a daemon, and `pids` begins with its client.
    advice: str = ""  # How the user can keep a shared daemon from hiding the terminal.
    typed_in: dict[str, str] = field(default_factory=dict)  # By tty, the window of the last prompt.
    # The full paths of tmux and its like. A click on macOS runs without the user's PATH.
    programs: dict[str, str] = field(default_factory=dict)

    def seen_from(self, inner: "Terminal") -> "Terminal":
        """A multiplexer's client, with what was noted for the session in one of its panes."""
        return replace(self, typed_in=inner.typed_in, programs=inner.programs)

    @property
    def over_ssh(self) -> bool:
        return "SSH_CONNECTION" in self.env or "SSH_TTY" in self.env
