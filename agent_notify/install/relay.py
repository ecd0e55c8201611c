"""Pairing a machine with a desktop, and undoing that, at either end."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from agent_notify import paths
from agent_notify.channels.relay import code, report, server
from agent_notify.channels.relay.report import Report
from agent_notify.core.notices import Outcome
from agent_notify.errors import UserError
from agent_notify.install import autostart, location
from agent_notify.spool import origin
from agent_notify.spool.records import Spool
from agent_notify.store import logins, pairings, relay_state
from agent_notify.store.pairings import Pairing


def invite(state: Path, name: str, address: str, token: str) -> tuple[Pairing, str]:
    """Return the pairing, and a line on how this desktop goes on listening."""
    program, spool = location.command(), Spool(state)
    spool.prepare()
    with pairings.editing(state) as current:
        earlier = _named(current.machines, name)
        if earlier and earlier.machine in relay_state.load_heard(state).machines:
            raise UserError(f"{name} is paired. Run `agent-notify relay revoke {name}` first.")
        pairing = code.new_pairing(name, address, token, current.machines)
        current.machines = [*(each for each in current.machines if each != earlier), pairing]
        has_desktop = sys.platform != "linux" or origin.bus_address(origin.variables())
        if has_desktop or not current.listener:
            current.listener = spool.login
    Spool(state, current.listener).greet()
    try:
        place = autostart.add(program, state)
    except UserError as error:
        return pairing, f"{error} After each login, run `agent-notify listen {state}` yourself."
    return pairing, f"This desktop now listens, and will after each login, by way of {place}."


def revoke(state: Path, name: str) -> None:
    with pairings.editing(state) as current:
        if not (pairing := _named(current.machines, name)):
            known = ", ".join(each.name for each in current.machines) or "none"
            raise UserError(f"No machine is called {name[:40]!r}. These are paired: {known}.")
        current.machines.remove(pairing)
    if not current.machines:
        autostart.remove()
    Spool(state, current.listener).wake()


def join(state: Path, pairing: Pairing) -> Outcome:
    """Return what became of a first report, which tells the desktop that it worked."""
    if pairings.load(state).desktop not in (None, pairing):
        leave(state)
    with pairings.editing(state) as current:
        current.desktop = pairing
    return _report_nothing_open(pairing, "join")


def leave(state: Path) -> Pairing | None:
    """Stop reporting, and have the desktop take down what it shows of this machine."""
    if not pairings.load(state).desktop:
        return None
    with pairings.editing(state) as current:
        desktop, current.desktop = current.desktop, None
    for spool in logins.spools(state):
        sent = relay_state.load_sent(Path(spool.folder))
        if desktop and sent.machine == desktop.machine and (sent.waits or sent.is_behind):
            _report_nothing_open(desktop, sent.source, sent.count + 1)
        Path(spool.folder, relay_state.SENT).unlink(missing_ok=True)
    return desktop


def undo_all(state: Path) -> None:
    """For `remove`."""
    if (state / paths.PAIRINGS).exists():
        with suppress(UserError):
            leave(state)
        (state / paths.PAIRINGS).unlink()
        autostart.remove()


def _named(machines: list[Pairing], name: str) -> Pairing | None:
    return next((each for each in machines if each.name.casefold() == name.casefold()), None)


def _report_nothing_open(pairing: Pairing, source: str, count: int = 0) -> Outcome:
    now = time.time()
    message = report.write(Report(source, max(count, int(now * 1000)), now), [])
    return server.publish(pairing, "up", message, os.environ)
