"""Warp, through the link that it gives each pane. It has never run on the real thing."""

import re

from agent_notify.core.terminal import Terminal
from agent_notify.terminals.parts import Reached, open_link

_LINK = re.compile(r"warp(preview)?://session/[0-9a-fA-F-]{1,36}")
_MAC_PROGRAMS = ("stable", "preview")  # There it is named for its release channel.


def applies(terminal: Terminal, host: str) -> bool:
    is_warp = host.startswith("warp") or host in _MAC_PROGRAMS
    return is_warp and bool(_LINK.fullmatch(terminal.env.get("WARP_FOCUS_URL", "")))


def in_front(terminal: Terminal, program_is_active: bool) -> bool:
    return False


def select(terminal: Terminal, activation: str) -> Reached:
    is_opened = open_link(terminal, terminal.env["WARP_FOCUS_URL"])
    return Reached(tab=is_opened, window=is_opened)
