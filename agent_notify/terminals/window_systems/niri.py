"""niri, through `niri msg`. It has never run on the real thing."""

import json
from functools import partial

from agent_notify.core.terminal import Terminal
from agent_notify.system.probes import output_of
from agent_notify.terminals.parts import Window


def windows(terminal: Terminal, pids: list[int]) -> list[Window]:
    if "NIRI_SOCKET" not in terminal.env:
        return []
    listing = json.loads(output_of(terminal.env, "niri", "msg", "--json", "windows") or "[]")
    return [
        Window(
            str(window["id"]),
            window["pid"],
            window["is_focused"],
            partial(_activate, terminal, window["id"]),
            title=window["title"] or "",
        )
        for window in listing
        if window["pid"] in pids
    ]


def _activate(terminal: Terminal, window: int) -> bool:
    action = ("action", "focus-window", "--id", f"{window:d}")
    return output_of(terminal.env, "niri", "msg", *action) is not None
