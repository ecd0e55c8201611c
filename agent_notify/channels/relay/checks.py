"""What `doctor` says of the relay, on a desktop and on a machine that reports."""

import os
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from agent_notify.channels import http
from agent_notify.channels.relay import server
from agent_notify.core import wording
from agent_notify.core.checks import Check
from agent_notify.store import manifest, relay_state
from agent_notify.store.pairings import Pairing, Pairings
from agent_notify.system import threads

SUBJECT = "relay"
NOTABLE_SKEW = 60.0
PATIENCE = 10.0
_SET_THE_CLOCK = "Let each machine set its clock from the network."


def of_a_machine(state: Path, desktop: Pairing) -> Iterator[Check]:
    yield from _server(desktop, desktop.down)
    logins = [relay_state.load_sent(folder) for folder in state.glob("desks/*")]
    own = [each for each in logins if each.machine == desktop.machine]
    latest = max(own, key=lambda each: each.at, default=relay_state.Sent())
    yield Check(SUBJECT, "last report", "ok", f"{ago(latest.at)}, as {desktop.name}")
    if latest.problem:
        yield Check(SUBJECT, "last alert", "note", f"It was not relayed. {latest.problem}")
    if any(grant and "desktop" not in grant for grant in manifest.load(state).grants.values()):
        detail = "An agent may not use the desktop, and so its waits are not relayed."
        yield Check(SUBJECT, "consent", "note", detail, "Run `agent-notify setup --desktop`.")


def of_a_desktop(state: Path, pairings: Pairings) -> Iterator[Check]:
    for pairing in {each.up: each for each in pairings.machines}.values():
        yield from _server(pairing, pairing.up)
    heard = relay_state.load_heard(state).machines
    for each in pairings.machines:
        at, skew = heard.get(each.machine, (0.0, 0.0))
        if not at:
            fix = f"Pipe `relay invite {each.name}` into `agent-notify relay join` there."
            yield Check(SUBJECT, each.name, "note", "It has never been heard.", fix)
        elif abs(skew) > NOTABLE_SKEW:
            detail = f"Last heard {ago(at)}. Its clock is {wording.duration(abs(skew))} from ours."
            yield Check(SUBJECT, each.name, "note", detail, _SET_THE_CLOCK)
        else:
            yield Check(SUBJECT, each.name, "ok", f"last heard {ago(at)}")


def ago(at: float) -> str:
    return f"{wording.duration(time.time() - at)} ago" if at else "never"


def _server(pairing: Pairing, topic: str) -> Iterator[Check]:
    try:
        skew = time.time() - threads.start(lambda: _time_at(pairing, topic)).result(PATIENCE)
    except (http.Failed, TimeoutError) as error:
        outcome = error.outcome if isinstance(error, http.Failed) else http.TIMED_OUT
        detail = server.refusal(outcome).explanation
        yield Check(SUBJECT, "server", "broken", detail, f"Check {pairing.server}.")
        return
    yield Check(SUBJECT, "server", "ok", pairing.server)
    if abs(skew) > NOTABLE_SKEW:
        detail = f"This clock is {wording.duration(abs(skew))} from the server's."
        yield Check(SUBJECT, "clock", "note", detail, _SET_THE_CLOCK)
    else:
        yield Check(SUBJECT, "clock", "ok", "It agrees with the server's.")
    yield _quota(server.quota(pairing, os.environ))


def _time_at(pairing: Pairing, topic: str) -> float:
    with closing(server.lines(pairing, topic, os.environ)) as lines:
        if first := next(lines, None):
            return first.time
    raise http.Failed(server.NOT_NTFY)


def _quota(left: int | None) -> Check:
    if left is None:
        return Check(SUBJECT, "quota", "ok", "The server names none.")
    if left >= server.LOW_QUOTA:
        return Check(SUBJECT, "quota", "ok", f"{left} messages are left today.")
    detail = f"{left} messages are left until 00:00 UTC, and are kept for blocked waits."
    fix = "Use a paid plan, or a server of your own."
    return Check(SUBJECT, "quota", "note" if left else "broken", detail, fix)
