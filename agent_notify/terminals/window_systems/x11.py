"""X11, under any window manager that follows EWMH."""

from functools import partial

from agent_notify.core.terminal import Terminal
from agent_notify.system import xlib
from agent_notify.system.probes import output_of
from agent_notify.terminals.parts import Window


def windows(terminal: Terminal, pids: list[int]) -> list[Window]:
    if "DISPLAY" not in terminal.env:
        return []
    listing = output_of(terminal.env, *xlib.COMMAND, "windows") or ""
    # XWayland's active window can stay as it was while a Wayland window has the keyboard.
    trusted = "WAYLAND_DISPLAY" not in terminal.env
    return [
        Window(
            window,
            int(pid),
            trusted and active == "True",
            partial(_activate, terminal, window),
            title=bytes.fromhex("".join(title)).decode(errors="replace"),
        )
        for window, pid, active, *title in map(str.split, listing.splitlines())
        if int(pid) in pids
    ]


def _activate(terminal: Terminal, window: str) -> bool:
    return output_of(terminal.env, *xlib.COMMAND, "activate", window) == "True"
