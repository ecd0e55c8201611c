"""Programs whose panes are seen through clients in other terminals. Each is a module."""

from typing import Protocol

from agent_notify.core.terminal import Terminal
from agent_notify.terminals import ttys
from agent_notify.terminals.multiplexers import herdr, screen, tmux, zellij
from agent_notify.terminals.parts import Client


class Multiplexer(Protocol):
    NAME: str  # What its server's process name starts with.

    def clients(self, terminal: Terminal) -> list[Client] | None:
        """Those that would show this pane, the last used first. None if it cannot tell."""

    def where(self, terminal: Terminal) -> str:
        """The pane, as its user would name it."""

    def select(self, terminal: Terminal, client: Terminal | None) -> bool: ...


_ALL: tuple[Multiplexer, ...] = (tmux, zellij, screen, herdr)


def around(terminal: Terminal) -> Multiplexer | None:
    """Variables are no proof: a window opened from a pane inherits them."""
    if terminal.is_sandboxed:
        return tmux
    host = ttys.host_name(terminal)
    return next((each for each in _ALL if host.startswith(each.NAME)), None)
