"""kitty, when its remote control listens on a socket. It calls a split a window."""

import json

from agent_notify.core.terminal import Terminal
from agent_notify.terminals.parts import Reached, output_of


def applies(terminal: Terminal, host: str) -> bool:
    return "kitty" in host and {"KITTY_LISTEN_ON", "KITTY_WINDOW_ID"} <= terminal.env.keys()


def in_front(terminal: Terminal, program_is_active: bool) -> bool:
    """kitty knows whether it has the keyboard, even on a desktop that will not say."""
    return any(
        all(level["is_focused"] for level in (window, tab, split)) and split["pid"] in terminal.pids
        for window in json.loads(_kitty(terminal, "ls") or "[]")
        for tab in window["tabs"]
        for split in tab["windows"]
    )


def select(terminal: Terminal, activation: str) -> Reached:
    match = f"--match=id:{terminal.env['KITTY_WINDOW_ID']}"
    return Reached(tab=_kitty(terminal, "focus-window", match) is not None)


def screen(terminal: Terminal) -> str:
    return _kitty(terminal, "get-text", f"--match=id:{terminal.env['KITTY_WINDOW_ID']}") or ""


def _kitty(terminal: Terminal, *arguments: str) -> str | None:
    return output_of(terminal, "kitty", "@", f"--to={terminal.env['KITTY_LISTEN_ON']}", *arguments)
