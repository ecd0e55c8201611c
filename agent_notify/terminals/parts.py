"""What the modules for multiplexers, tabs and window systems share."""

import os
import shutil
import sys
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from agent_notify.core.terminal import Terminal
from agent_notify.system import probes

# Terminals and multiplexers are controlled through these.
PROGRAMS = ("tmux", "zellij", "screen", "herdr", "kitty", "wezterm", "cmux")


class Client:
    """A terminal that is attached to a multiplexer."""

    def __init__(
        self,
        find_terminal: Callable[[], Terminal],
        shows_pane: bool,
        has_focus: Callable[[], bool] = lambda: False,
    ) -> None:
        self._find_terminal = find_terminal
        self.shows_pane = shows_pane  # The pane that was asked about has this client's keyboard.
        self.has_focus = has_focus  # Whether its terminal certainly says that it is in front.

    @cached_property
    def terminal(self) -> Terminal:
        """Finding it is slow, and is needless for most clients that show another pane."""
        return self._find_terminal()


class Reached(NamedTuple):
    """What a terminal emulator did when it was asked to show a session."""

    tab: bool = False  # It selected the tab or split.
    window: bool = False  # It raised the window by its own means.
    obstacle: str = ""  # Why it could not raise the window, if that is known.


class Window(NamedTuple):
    id: str
    pid: int
    active: bool
    activate: Callable[[], bool]  # Raises it, and says whether that worked.
    whole: bool = False  # It shows one terminal and nothing else.
    title: str = ""


def find_programs(search_path: str) -> dict[str, str]:
    """The full path of each program, by a session's own PATH."""
    folders = os.pathsep.join(filter(os.path.isabs, search_path.split(os.pathsep)))
    return {name: path for name in PROGRAMS if (path := shutil.which(name, path=folders))}


def program(terminal: Terminal, name: str) -> str:
    """An upgrade may have moved the program since, and then our own PATH is tried."""
    path = terminal.programs.get(name, "")
    return path if os.path.exists(path) else name


def output_of(terminal: Terminal, name: str, *arguments: str) -> str | None:
    return probes.output_of(terminal.env, program(terminal, name), *arguments)


def open_link(terminal: Terminal, link: str) -> bool:
    """The caller has checked the link against its one expected form."""
    if sys.platform == "win32":
        os.startfile(link)
        return True
    opener = "open" if sys.platform == "darwin" else "xdg-open"
    return probes.output_of(terminal.env, opener, link, limit=5) is not None
