"""Terminal emulators that can be asked to select a tab or a split. Each is a module."""

from typing import Protocol

from agent_notify.core.terminal import Terminal
from agent_notify.terminals import ttys
from agent_notify.terminals.parts import Reached
from agent_notify.terminals.tabs import applescript, cmux, gnome, kitty, konsole, warp, wezterm


class Tabs(Protocol):
    def applies(self, terminal: Terminal, host: str) -> bool:
        """`host` names the process that holds the tty; variables alone may be inherited."""

    def in_front(self, terminal: Terminal, program_is_active: bool) -> bool: ...

    def select(self, terminal: Terminal, activation: str) -> Reached: ...


_ALL: tuple[Tabs, ...] = (kitty, wezterm, warp, cmux, applescript, konsole, gnome)


def around(terminal: Terminal) -> Tabs | None:
    host = ttys.host_name(terminal)
    return next((each for each in _ALL if each.applies(terminal, host)), None)
