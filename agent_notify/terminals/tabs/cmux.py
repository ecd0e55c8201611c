"""cmux, through its command. It has never run on the real thing."""

import re

from agent_notify.core.terminal import Terminal
from agent_notify.terminals.parts import Reached, output_of

_ID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")


def applies(terminal: Terminal, host: str) -> bool:
    ids = (terminal.env.get(name, "") for name in ("CMUX_WORKSPACE_ID", "CMUX_SURFACE_ID"))
    return host.startswith("cmux") and all(map(_ID.fullmatch, ids))


def in_front(terminal: Terminal, program_is_active: bool) -> bool:
    return False


def select(terminal: Terminal, activation: str) -> Reached:
    workspace = ("--workspace", terminal.env["CMUX_WORKSPACE_ID"])
    panel = ("--panel", terminal.env["CMUX_SURFACE_ID"])
    commands = (("select-workspace", *workspace), ("focus-panel", *panel, *workspace))
    return Reached(tab=all(output_of(terminal, "cmux", *each) is not None for each in commands))
