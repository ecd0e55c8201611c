"""KDE on Wayland, through `kdotool`. On X11 it needs nothing of its own."""

from functools import partial

from agent_notify.core.terminal import Terminal
from agent_notify.system.probes import output_of
from agent_notify.terminals.window_systems.window import Window


def windows(terminal: Terminal, pids: list[int]) -> list[Window]:
    if not {"KDE_SESSION_VERSION", "WAYLAND_DISPLAY"} <= terminal.env.keys():
        return []
    # Each question loads a script into KWin, so start from the likeliest owner and stop early.
    for pid in reversed(pids):
        if found := output_of(terminal.env, "kdotool", "search", "--all", "--pid", str(pid), ""):
            active = output_of(terminal.env, "kdotool", "getactivewindow")
            return [
                Window(window, pid, window == active, partial(_activate, terminal, window))
                for window in found.split()
            ]
    return []


def _activate(terminal: Terminal, window: str) -> bool:
    return output_of(terminal.env, "kdotool", "windowactivate", window) is not None
