"""WezTerm, through `wezterm cli`."""

import json

from agent_notify.core.terminal import Terminal
from agent_notify.terminals.parts import Reached, output_of


def applies(terminal: Terminal, host: str) -> bool:
    return host.startswith("wezterm") and "WEZTERM_PANE" in terminal.env


def in_front(terminal: Terminal, program_is_active: bool) -> bool:
    """A client's focused pane stays so while another program has the keyboard."""
    if not program_is_active:
        return False
    clients = json.loads(_wezterm(terminal, "list-clients", "--format", "json") or "[]")
    return {str(client["focused_pane_id"]) for client in clients} == {terminal.env["WEZTERM_PANE"]}


def select(terminal: Terminal, activation: str) -> Reached:
    pane = terminal.env["WEZTERM_PANE"]
    return Reached(tab=_wezterm(terminal, "activate-pane", "--pane-id", pane) is not None)


def screen(terminal: Terminal) -> str:
    return _wezterm(terminal, "get-text", "--pane-id", terminal.env["WEZTERM_PANE"]) or ""


def _wezterm(terminal: Terminal, *arguments: str) -> str | None:
    return output_of(terminal, "wezterm", "cli", "--no-auto-start", *arguments)
