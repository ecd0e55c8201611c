"""KDE on Wayland, through `kdotool`. On X11 it needs nothing of its own."""

from functools import partial

from agent_notify.focus.programs import run
from agent_notify.focus.terminal import Terminal
from agent_notify.focus.windows.window import Window


def windows(terminal: Terminal, pids: list[int]) -> list[Window]:
    if not {"KDE_SESSION_VERSION", "WAYLAND_DISPLAY"} <= terminal.env.keys():
        return []
    # Each question loads a script into KWin, so start from the likeliest owner and stop early.
    for pid in reversed(pids):
        if found := run(terminal.env, "kdotool", "search", "--all", "--pid", str(pid), ""):
            active = run(terminal.env, "kdotool", "getactivewindow")
            return [
                Window(window, pid, window == active, partial(_activate, terminal, window))
                for window in found.split()
            ]
    return []


def _activate(terminal: Terminal, window: str) -> bool:
    return run(terminal.env, "kdotool", "windowactivate", window) is not None
