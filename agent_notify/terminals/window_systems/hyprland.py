"""Hyprland, through `hyprctl`."""

import json
from functools import partial

from agent_notify.core.terminal import Terminal
from agent_notify.system.probes import output_of
from agent_notify.terminals.parts import Window


def windows(terminal: Terminal, pids: list[int]) -> list[Window]:
    if "HYPRLAND_INSTANCE_SIGNATURE" not in terminal.env:
        return []
    clients = json.loads(output_of(terminal.env, "hyprctl", "clients", "-j") or "[]")
    in_front = json.loads(output_of(terminal.env, "hyprctl", "activewindow", "-j") or "{}")
    active = in_front.get("address")
    return [
        Window(
            client["address"],
            client["pid"],
            client["address"] == active,
            partial(_activate, terminal, client["address"]),
            title=client.get("title", ""),
        )
        for client in clients
        if client["pid"] in pids
    ]


def _activate(terminal: Terminal, address: str) -> bool:
    """A Lua configuration takes only the second form, and a refusal still exits 0."""
    window = f"address:{int(address, 16):#x}"
    forms = (("focuswindow", window), (f'hl.dsp.focus({{window="{window}"}})',))
    return any(output_of(terminal.env, "hyprctl", "dispatch", *form) == "ok" for form in forms)
