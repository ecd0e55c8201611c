"""herdr. It has never run on the real thing."""

import re
from functools import partial

from agent_notify.core.terminal import Terminal
from agent_notify.system import processes
from agent_notify.terminals import ttys
from agent_notify.terminals.parts import Client, output_of

NAME = "herdr"
_PANE = re.compile(r"\w[\w:-]{0,63}", re.ASCII)


def clients(terminal: Terminal) -> list[Client] | None:
    """It does not name its clients, so one is known only where there is a single server."""
    everyone = processes.named(NAME)
    servers = [each for each in everyone if ttys.hosted_ttys(each)]
    if len(servers) != 1:
        return None
    attached = [each for each in everyone if processes.is_raw(processes.tty(each))]
    in_panes = ttys.hosted_ttys(servers[0])
    outside = [each for each in attached if processes.tty(each) not in in_panes]
    return [Client(partial(ttys.terminal_of, each), shows_pane=False) for each in outside]


def where(terminal: Terminal) -> str:
    return _pane(terminal)


def select(terminal: Terminal, client: Terminal | None) -> bool:
    pane = _pane(terminal)
    return bool(pane) and output_of(terminal, NAME, "agent", "focus", pane) is not None


def _pane(terminal: Terminal) -> str:
    pane = terminal.env.get("HERDR_PANE_ID", "")
    return pane if _PANE.fullmatch(pane) else ""
