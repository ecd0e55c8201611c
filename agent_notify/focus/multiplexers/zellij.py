"""zellij. It does not name its clients' processes, so they are looked for in the process list."""

from psutil import Process

from agent_notify.focus import processes
from agent_notify.focus.multiplexers.client import Client
from agent_notify.focus.programs import run
from agent_notify.focus.terminal import Terminal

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
    return [Client(processes.terminal_of(process), shown) for process in found]


def select(terminal: Terminal, client: Terminal | None) -> bool:
    if _action(terminal, "focus-pane-id", _pane(terminal)) is not None:
        return True
    # It counts a pane that already has the focus as a failure.
    return any(each.shows_pane for each in clients(terminal) or [])


def _processes(session: str) -> list[Process]:
    everyone = {p: processes.ask(p.cmdline, [""])[1:] for p in processes.named(NAME)}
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
    return run(terminal.env, "zellij", f"--session={session}", "action", *arguments)
