"""A terminal attached to a multiplexer."""

from typing import NamedTuple

from agent_notify.core.terminal import Terminal


class Client(NamedTuple):
    terminal: Terminal
    shows_pane: bool  # The pane that was asked about has this client's keyboard.
