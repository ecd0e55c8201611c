"""Finds the windows that can hold a terminal. Each window system is a module."""

import sys
from collections.abc import Callable
from itertools import takewhile

from psutil import Process

from agent_notify.core.terminal import Terminal
from agent_notify.system import processes
from agent_notify.terminals import ttys
from agent_notify.terminals.parts import Window
from agent_notify.terminals.window_systems import hyprland, kde, macos, niri, sway, win32, x11

__all__ = ["Window", "is_emulator", "of"]

# Each gives the windows of the given processes, and runs nothing unless the variables are its own.
_SYSTEMS: tuple[Callable[[Terminal, list[int]], list[Window]], ...] = (
    sway.windows,
    hyprland.windows,
    niri.windows,
    macos.windows,
    win32.windows,
    kde.windows,
    x11.windows,
)
_SIGNS = {
    "DISPLAY", "WAYLAND_DISPLAY", "SWAYSOCK", "HYPRLAND_INSTANCE_SIGNATURE", "NIRI_SOCKET",
    "__CFBundleIdentifier",
}  # fmt: skip
# Programs that show nothing but terminals. An editor's window may be showing anything.
_WITHOUT_TABS = {"xterm", "foot", "alacritty", "st", "urxvt", "urxvtd", "rxvt"}
_WITH_TABS = {
    "kitty", "wezterm-gui", "ghostty", "konsole", "gnome-terminal-server", "kgx", "xfce4-terminal",
    "mate-terminal", "lxterminal", "qterminal", "tilix", "terminator", "terminal", "iterm2",
    "ptyxis-agent", "cmux",
}  # fmt: skip


def is_emulator(process: Process) -> bool:
    name = processes.name(process).removesuffix("-wrapped")
    return name in _WITHOUT_TABS | _WITH_TABS or name.startswith("itermserver")


def of(terminal: Terminal) -> list[Window]:
    """The windows of the nearest program that has any: just one, if it is known to be the one."""
    if not win32.user32 and not _SIGNS & terminal.env.keys():
        return []
    host = ttys.host(terminal)
    hosts = _with_its_parents(host)
    pids = [process.pid for process in (*ttys.living(terminal), *hosts)]
    found = next(filter(None, (system(terminal, pids) for system in _SYSTEMS)), [])
    owner = min((window.pid for window in found), key=pids.index, default=None)
    found = [window for window in found if window.pid == owner]
    if not host or not is_emulator(host) or all(each.pid != owner for each in hosts):
        return found
    named = [window for window in found if window.id == terminal.env.get("WINDOWID")]
    found = named or found
    tabless = sys.platform != "darwin" and processes.name(host) in _WITHOUT_TABS
    whole = tabless or (len(found) == 1 and ttys.is_alone(terminal))
    return [window._replace(whole=whole) for window in found]


def _with_its_parents(host: Process | None) -> list[Process]:
    """Editors and Ptyxis keep their ttys in a helper, below the program that has the windows."""
    if not host:
        return []
    name = processes.name(host).removesuffix("-agent")
    return [
        host,
        *takewhile(lambda parent: processes.name(parent) == name, processes.parents(host)),
    ]
