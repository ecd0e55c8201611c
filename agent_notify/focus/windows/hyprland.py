"""Hyprland, through `hyprctl`."""

import json
from functools import partial

from agent_notify.focus.programs import run
from agent_notify.focus.terminal import Terminal
from agent_notify.focus.windows.window import Window


def windows(terminal: Terminal, pids: list[int]) -> list[Window]:
    if "HYPRLAND_INSTANCE_SIGNATURE" not in terminal.env:
        return []
    clients = json.loads(run(terminal.env, "hyprctl", "clients", "-j") or "[]")
    active = json.loads(run(terminal.env, "hyprctl", "activewindow", "-j") or "{}").get("address")
    ours = {client["address"]: client["pid"] for client in clients if client["pid"] in pids}
    return [
        Window(address, pid, address == active, partial(_activate, terminal, address))
        for address, pid in ours.items()
    ]


def _activate(terminal: Terminal, address: str) -> bool:
    """A Lua configuration takes only the second form, and a refusal still exits 0."""
    window = f"address:{int(address, 16):#x}"
    forms = (("focuswindow", window), (f'hl.dsp.focus({{window="{window}"}})',))
    return any(run(terminal.env, "hyprctl", "dispatch", *form) == "ok" for form in forms)
