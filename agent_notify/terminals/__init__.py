"""Finds a session's terminal, tells whether it is in front, and goes to it.

Each call here blocks for a bounded time and never raises. Where it cannot be certain it gives the
answer that leads to a notification, and it never guesses at a pane.
"""

from agent_notify.terminals.locating import holder_of, is_still_right, locate
from agent_notify.terminals.navigation import (
    Arrival,
    go_to,
    in_front,
    is_open,
    may_come_to_front,
    outlets,
    over_ssh,
    presence,
    reachable,
    swallows_escapes,
    view,
    where,
)
from agent_notify.terminals.panes import attach_command, names, screen, show_sign

__all__ = [
    "Arrival",
    "attach_command",
    "go_to",
    "holder_of",
    "in_front",
    "is_open",
    "is_still_right",
    "locate",
    "may_come_to_front",
    "names",
    "outlets",
    "over_ssh",
    "presence",
    "reachable",
    "screen",
    "show_sign",
    "swallows_escapes",
    "view",
    "where",
]
