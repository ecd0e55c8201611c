"""zellij. It does not name its clients' processes, so they are looked for in the process list."""

from functools import partial

from psutil import Process

from agent_notify.core.terminal import Terminal
from agent_notify.system import processes
from agent_notify.terminals import ttys
from agent_notify.terminals.helpers import output_of
from agent_notify.terminals.multiplexers.client import Client

NAME = "zellij"


def clients(terminal: Terminal) -> list[Client] | None:
    listing = _action(terminal, "list-clients")
    if listing is None:
        return None
    panes = [line.split()[1] for line in listing.splitlines()[1:]]
    found = _processes(terminal.env["ZELLIJ_SESSION_NAME"]) if panes else []
    if len(found) != len(panes):
        return None
    shown = set(panes) == {_pane(terminal)}
    return [Client(partial(ttys.terminal_of, process), shown) for process in found]


def where(terminal: Terminal) -> str:
    return " ".join(
        terminal.env.get(name, "?") for name in ("ZELLIJ_SESSION_NAME", "ZELLIJ_PANE_ID")
    )


def select(terminal: Terminal, client: Terminal | None) -> bool:
    if _action(terminal, "focus-pane-id", _pane(terminal)) is not None:
        return True
    # It counts a pane that already has the focus as a failure.
    return any(each.shows_pane for each in clients(terminal) or [])


def _processes(session: str) -> list[Process]:
    everyone = {p: processes.arguments(p) for p in processes.named(NAME)}
    alone = sum("--server" in arguments for arguments in everyone.values()) == 1
    return [
        process
        for process, arguments in everyone.items()
        if processes.tty(process)
        and not {"--server", "action"} & set(arguments)
        and (alone or session in arguments)
    ]


def _pane(terminal: Terminal) -> str:
    return f"terminal_{terminal.env.get('ZELLIJ_PANE_ID')}"


def _action(terminal: Terminal, *arguments: str) -> str | None:
    if not (session := terminal.env.get("ZELLIJ_SESSION_NAME")):
        return None
    return output_of(terminal, "zellij", f"--session={session}", "action", *arguments)
