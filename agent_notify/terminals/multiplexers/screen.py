"""GNU screen. It calls a pane a window, and does not name its clients' processes."""

import re
from functools import partial

from psutil import Process

from agent_notify.core.terminal import Terminal
from agent_notify.system import processes
from agent_notify.terminals import ttys
from agent_notify.terminals.parts import Client, output_of

NAME = "screen"
_PROGRAM = re.compile(r"screen(-[\d.]+)?")  # Screen savers have names that start alike.


def clients(terminal: Terminal) -> list[Client] | None:
    """None is said to show the pane: asking screen would put a message on the user's display."""
    server = ttys.host(terminal)
    session = terminal.env.get("STY", "")
    everyone = [each for each in processes.named(NAME) if _PROGRAM.fullmatch(processes.name(each))]
    attached = [each for each in everyone if processes.tty(each) and not _is_a_command(each)]
    if not server or not session:
        return None
    if sum(not processes.tty(each) for each in everyone) > 1:
        # Of several sessions' clients, ours is the one that began it or that names it.
        names = {session, *session.split(".", 1)}
        attached = [
            each
            for each in attached
            if each.pid == server.ppid() or names.intersection(processes.arguments(each))
        ]
        if not attached:
            return None
    return [Client(partial(ttys.terminal_of, each), shows_pane=False) for each in attached]


def where(terminal: Terminal) -> str:
    return " ".join(terminal.env.get(name, "?") for name in ("STY", "WINDOW"))


def select(terminal: Terminal, client: Terminal | None) -> bool:
    session = terminal.env.get("STY")
    window = terminal.env.get("WINDOW")
    if not (session and window):
        return False
    return output_of(terminal, NAME, "-S", session, "-X", "select", window) is not None


def _is_a_command(process: Process) -> bool:
    return bool({"-X", "-Q", "-ls"}.intersection(processes.arguments(process)))
