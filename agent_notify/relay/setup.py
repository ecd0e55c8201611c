"""Pairing a machine with a desktop, and undoing that, at either end."""

import sys
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from agent_notify import paths
from agent_notify.channels import network
from agent_notify.core.notices import Outcome
from agent_notify.errors import UserError
from agent_notify.install import location
from agent_notify.relay import autostart, checks, code, memory, pairings, server, wire
from agent_notify.relay.follower import UNPAIRED
from agent_notify.relay.pairings import Pairing
from agent_notify.relay.phones import has_a_phone
from agent_notify.relay.server import Env
from agent_notify.relay.wire import Item, Report
from agent_notify.spool import client, origin
from agent_notify.spool.records import Spool
from agent_notify.system import threads
from agent_notify.worker import logins


def invite(state: Path, name: str, address: str, token: str) -> tuple[Pairing, list[str]]:
    """Return the pairing, and what the user is to know of its token and of the listening."""
    program = location.command()
    spool = Spool(state)
    spool.prepare()
    # The server is asked before the lock is taken, since it may be slow to answer.
    others = pairings.load(state).machines
    trial = code.new_pairing(name, address, token, others)
    notes = network.fill_in(Path(paths.settings_file(str(state))), [trial.server])
    env = network.for_a_command(state)
    trial, access = _with_a_token(trial, others, env)
    with pairings.editing(state) as current:
        earlier = named(current.machines, name)
        if earlier and earlier.machine in memory.load_heard(state).machines:
            raise UserError(f"{name} is paired. Run `agent-notify relay revoke {name}` first.")
        pairing = code.new_pairing(name, address, trial.token, current.machines)
        current.machines = [*(each for each in current.machines if each != earlier), pairing]
        has_desktop = sys.platform != "linux" or origin.bus_address(origin.variables())
        if has_desktop or not current.listener:
            current.listener = spool.login
    Spool(state, current.listener).greet()
    if pairing.token != token:
        notes.append("The code has the token of an earlier pairing with this server.")
    if access.status != "submitted":
        notes.append(_why_unheard(name, access))
    elif server.opens_too_much(pairing, env):
        notes.append(f"{checks.WIDE_TOKEN} {checks.NARROW_THE_TOKEN}")
    try:
        place = autostart.add(program, state)
    except UserError as error:
        notes.append(f"{error} After each login, run `agent-notify listen {state}` yourself.")
    else:
        listens = "listens" if access.status == "submitted" else "tries to listen"
        notes.append(f"This desktop now {listens}, and will after each login, by way of {place}.")
    return pairing, notes


def revoke(state: Path, name: str) -> Pairing:
    with pairings.editing(state) as current:
        if not (pairing := named(current.machines, name)):
            known = ", ".join(each.name for each in current.machines) or "none"
            raise UserError(f"No machine is called {name[:40]!r}. These are paired: {known}.")
        current.machines.remove(pairing)
        current.hosts.pop(pairing.machine, "")
    if not current.machines:
        autostart.remove()
    _take_down_revoked_waits(state, current.listener)
    return pairing


def say_farewell(state: Path, machines: list[Pairing]) -> list[Pairing]:
    """Tell each that it is no longer heard. Return those that could not be told."""
    try:
        env = network.for_a_command(state)
    except UserError:  # A proxy that cannot be used must not keep them paired.
        return machines
    telling = [
        threads.start(partial(server.publish, each, "down", {server.FAREWELL: True}, env))
        for each in machines
    ]
    return [
        each
        for each, told in zip(machines, telling, strict=True)
        if told.result() is not server.RELAYED
    ]


def join(state: Path, pairing: Pairing) -> tuple[Outcome, list[str]]:
    """Return what became of a first report, and what the user is to know of the network."""
    notes = network.fill_in(Path(paths.settings_file(str(state))), [pairing.server])
    if pairings.load(state).desktop not in (None, pairing):
        leave(state)
    with pairings.editing(state) as current:
        current.desktop = pairing
    return _report_nothing_open(state, pairing, "join"), notes


def leave(state: Path) -> Pairing | None:
    """Stop reporting, and have the desktop take down what it shows of this machine."""
    if not pairings.load(state).desktop:
        return None
    with pairings.editing(state) as current:
        desktop = current.desktop
        current.desktop = None
    for spool in logins.spools(state):
        sent = memory.load_sent(Path(spool.folder))
        if desktop and sent.machine == desktop.machine and (sent.waits or sent.is_behind):
            _report_nothing_open(state, desktop, sent.source, sent.count + 1)
        Path(spool.folder, memory.SENT).unlink(missing_ok=True)
    return desktop


def send_a_test(state: Path, test_id: str) -> Outcome:
    """It goes to the paired desktop, even from a machine that has a desktop of its own."""
    if not (desktop := pairings.load(state).desktop):
        raise UserError("This machine reports to no desktop.")
    now = time.time()
    test = Item(test_id, "info", now, title="Its waits now reach this desktop")
    report = Report("join", int(now * 1000), now, has_a_phone=has_a_phone(state))
    return server.publish(
        desktop, "up", wire.write_report(report, [test]), network.for_a_command(state)
    )


def note_farewell(state: Path) -> None:
    """Leave a line for `log` and `doctor`."""
    spool = Spool(state)
    spool.put({"problem": UNPAIRED})
    spool.wake_or_start()


def unpair_all(state: Path) -> None:
    if (state / paths.PAIRINGS).exists():
        listener = ""
        with suppress(UserError):
            listener = pairings.load(state).listener
            leave(state)
        (state / paths.PAIRINGS).unlink()
        autostart.remove()
        _take_down_revoked_waits(state, listener)


def _take_down_revoked_waits(state: Path, listener: str) -> None:
    """The listener's worker does this in any step, but none may be running, or be due to."""
    if not any(each.sessions for each in memory.load_heard(state).sources.values()):
        Spool(state, listener).wake()
        return
    # Any query starts a worker, which replies only after that step.
    with suppress(client.NoReply):  # The next worker to start does it then.
        client.ask(str(state), "identify", None, {}, listener)


def _with_a_token(pairing: Pairing, others: list[Pairing], env: Env) -> tuple[Pairing, Outcome]:
    """One with no token takes the newest that its server accepts. Also return the server's word."""
    earlier = [each.token for each in reversed(others) if each.server == pairing.server]
    tokens = [] if pairing.token else [token for token in earlier if token]
    for token in dict.fromkeys(tokens):
        trial = replace(pairing, token=token)
        access = server.client_of(trial, env).may_read(trial.up)
        if access.reason != "unauthorized":
            return trial, access
    return pairing, server.client_of(pairing, env).may_read(pairing.up)


def _why_unheard(name: str, access: Outcome) -> str:
    cause = server.refusal(access).explanation
    if access.reason != "unauthorized":
        return f"{cause} {name} is not heard while that lasts."
    return (
        f"{cause} This code will not work. Invite {name} again, with a token that opens "
        f"`{code.TOPIC_PREFIX}*` in AGENT_NOTIFY_RELAY_TOKEN."
    )


def named(machines: list[Pairing], name: str) -> Pairing | None:
    return next((each for each in machines if each.name.casefold() == name.casefold()), None)


def _report_nothing_open(state: Path, pairing: Pairing, source: str, count: int = 0) -> Outcome:
    now = time.time()
    report = Report(source, max(count, int(now * 1000)), now, has_a_phone=has_a_phone(state))
    message = wire.write_report(report, [])
    return server.publish(pairing, "up", message, network.for_a_command(state))
