"""zellij. It does not name its clients' processes, so they are looked for in the process list."""

from functools import partial
from itertools import pairwise
from pathlib import Path

from psutil import Process

from agent_notify.core.terminal import Terminal
from agent_notify.system import processes
from agent_notify.terminals import ttys
from agent_notify.terminals.parts import Client, output_of

NAME = "zellij"


def clients(terminal: Terminal) -> list[Client] | None:
    listing = _action(terminal, "list-clients")
    if listing is None:
        return None
    panes = [line.split()[1] for line in listing.splitlines()[1:]]
    found = (
        _processes({terminal.env.get("ZELLIJ_SESSION_NAME", ""), _session(terminal)})
        if panes
        else []
    )
    if len(found) != len(panes):
        return None
    shown = set(panes) == {_pane(terminal)}
    return [Client(partial(ttys.terminal_of, process), shown) for process in found]


def where(terminal: Terminal) -> str:
    return f"{_session(terminal) or '?'} {terminal.env.get('ZELLIJ_PANE_ID', '?')}"


def select(terminal: Terminal, client: Terminal | None) -> bool:
    if _action(terminal, "focus-pane-id", _pane(terminal)) is not None:
        return True
    # It counts a pane that already has the focus as a failure.
    return any(each.shows_pane for each in clients(terminal) or [])


def _session(terminal: Terminal) -> str:
    """Its name now. Renaming it moves its socket, and leaves the panes' variable as it was."""
    server = ttys.host(terminal)
    if not (server and (socket := _first_socket(server))):
        return terminal.env.get("ZELLIJ_SESSION_NAME", "")
    others = {_first_socket(each) for each in processes.named(NAME) if each != server}
    if socket.exists() and socket not in others:
        return socket.name
    # A socket is made as its server starts.
    gaps = {
        each: abs(each.stat().st_mtime - server.create_time())
        for each in socket.parent.iterdir()
        if each not in others
    }
    return min(gaps, key=gaps.__getitem__, default=socket).name


def _first_socket(server: Process) -> Path | None:
    named = (value for flag, value in pairwise(processes.arguments(server)) if flag == "--server")
    return next(map(Path, named), None)


def _processes(names: set[str]) -> list[Process]:
    everyone = {p: processes.arguments(p) for p in processes.named(NAME)}
    alone = sum("--server" in arguments for arguments in everyone.values()) == 1
    return [
        process
        for process, arguments in everyone.items()
        if processes.tty(process)
        and not {"--server", "action"} & set(arguments)
        and (alone or names.intersection(arguments))
    ]


def _pane(terminal: Terminal) -> str:
    return f"terminal_{terminal.env.get('ZELLIJ_PANE_ID')}"


def _action(terminal: Terminal, *arguments: str) -> str | None:
    if not (session := _session(terminal)):
        return None
    return output_of(terminal, "zellij", f"--session={session}", "action", *arguments)
