"""What `doctor` says of the relay, on a desktop and on a machine that reports."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from agent_notify import config
from agent_notify.channels import http, network
from agent_notify.channels.network import HOW_TO_SET
from agent_notify.channels.ntfy.connection import ENDED
from agent_notify.core import wording
from agent_notify.core.checks import Check
from agent_notify.core.notices import SHOWING_REQUESTS
from agent_notify.errors import UserError
from agent_notify.relay import autostart, code, memory, pairings, server
from agent_notify.relay.pairings import Pairing, Pairings
from agent_notify.relay.phones import has_a_phone, machine_that_knows
from agent_notify.relay.server import Env
from agent_notify.spool import client
from agent_notify.spool.records import Spool
from agent_notify.store import manifest
from agent_notify.system import threads

SUBJECT = "relay"
NOTABLE_SKEW = 60.0
PATIENCE = 10.0
WIDE_TOKEN = (
    "The relay's token also opens other topics on its server, so a machine that has it can read "
    "a phone's alerts there, and press their buttons."
)
NARROW_THE_TOKEN = (
    f"Pair again with the token of a user who may use only `{code.TOPIC_PREFIX}*`, and then remove "
    "the earlier token's user from the server."
)
_SILENT = "has no phone of its own, so it is silent while the desktop sleeps."
_SET_THE_CLOCK = "Let each machine set its clock from the network."


def run(state: Path) -> Iterator[Check]:
    try:
        current = pairings.load(state)
        env = network.for_a_command(state) if current.desktop or current.machines else {}
        if current.desktop:
            yield from _of_a_machine(state, current.desktop, env)
    except UserError as error:
        yield Check(SUBJECT, "pairings", "broken", str(error))
        return
    if not current.machines:
        return
    yield from _of_a_desktop(state, current, env)
    fix = f"Have your desktop run `agent-notify listen {state}` at login."
    if not Spool(state, current.listener).wake():
        yield Check(
            SUBJECT,
            "listening",
            "broken",
            "Nothing on this desktop listens for your machines.",
            fix,
        )
    elif cause := _why_deaf(state, current.listener):
        yield Check(SUBJECT, "listening", "broken", f"No machine is heard. {cause}", HOW_TO_SET)
    elif not autostart.is_there():
        yield Check(
            SUBJECT, "listening", "note", "This desktop listens only until you log out.", fix
        )
    else:
        yield Check(SUBJECT, "listening", "ok", "Now, and from each login.")


def _why_deaf(state: Path, listener: str) -> str:
    try:
        return str(client.ask(str(state), "hearing", None, {}, listener)["cause"])
    except client.NoReply as error:
        return str(error)


def _of_a_machine(state: Path, desktop: Pairing, env: Env) -> Iterator[Check]:
    yield from _server(desktop, desktop.down, env)
    if _within_patience(lambda: server.has_said_farewell(desktop, env)):
        detail = "The desktop has unpaired this machine, so no wait reaches it."
        fix = "Run `agent-notify relay leave` here, or `relay add` on the desktop."
        yield Check(SUBJECT, "desktop", "broken", detail, fix)
    if not has_a_phone(state):
        yield Check(
            SUBJECT, "phone", "note", f"This machine {_SILENT}", "Run `agent-notify setup --phone`."
        )
    logins = [memory.load_sent(folder) for folder in state.glob("desks/*")]
    own = [each for each in logins if each.machine == desktop.machine]
    latest = max(own, key=lambda each: each.at, default=memory.Sent())
    yield Check(SUBJECT, "last report", "ok", f"{ago(latest.at)}, as {desktop.name}")
    if latest.problem:
        yield Check(
            SUBJECT, "last alert", "note", f"The last alert was not relayed. {latest.problem}"
        )
    if any(grant and "desktop" not in grant for grant in manifest.load(state).grants.values()):
        detail = "An agent may not use the desktop, and so its waits are not relayed."
        yield Check(SUBJECT, "consent", "note", detail, "Run `agent-notify setup --desktop`.")


def _of_a_desktop(state: Path, current: Pairings, env: Env) -> Iterator[Check]:
    for pairing in {each.up: each for each in current.machines}.values():
        yield from _server(pairing, pairing.up, env)
    yield from _tokens(current.machines, env)
    yield from _shared_topics(state, current)
    heard = memory.load_heard(state)
    for each in current.machines:
        at, skew = heard.machines.get(each.machine, (0.0, 0.0))
        if at and each.machine not in heard.with_a_phone:
            host = current.hosts.get(each.machine)
            fix = (
                f"Run `agent-notify relay add {host} --phone`."
                if host
                else "Run `agent-notify setup --phone` there."
            )
            yield Check(SUBJECT, f"{each.name}'s phone", "note", f"{each.name} {_SILENT}", fix)
        if not at:
            fix = f"Pipe `relay invite {each.name}` into `agent-notify relay join` there."
            yield Check(SUBJECT, each.name, "note", f"{each.name} has never been heard.", fix)
        elif abs(skew) > NOTABLE_SKEW:
            detail = f"The clock of {each.name} is {wording.duration(abs(skew))} from ours."
            yield Check(SUBJECT, each.name, "note", detail, _SET_THE_CLOCK)
        else:
            yield Check(SUBJECT, each.name, "ok", f"last heard {ago(at)}")


def ago(at: float) -> str:
    return f"{wording.duration(time.time() - at)} ago" if at else "never"


def _server(pairing: Pairing, topic: str, env: Env) -> Iterator[Check]:
    try:
        skew = time.time() - threads.start(lambda: _time_at(pairing, topic, env)).result(PATIENCE)
    except (http.Failed, TimeoutError) as error:
        outcome = error.outcome if isinstance(error, http.Failed) else http.TIMED_OUT
        detail = server.refusal(outcome).explanation
        yield Check(SUBJECT, "server", "broken", detail, f"Check {pairing.server}. {HOW_TO_SET}")
        return
    yield Check(SUBJECT, "server", "ok", pairing.server)
    if abs(skew) > NOTABLE_SKEW:
        detail = f"This clock is {wording.duration(abs(skew))} from the server's."
        yield Check(SUBJECT, "clock", "note", detail, _SET_THE_CLOCK)
    else:
        yield Check(SUBJECT, "clock", "ok", "It agrees with the server's.")
    yield _quota(server.quota(pairing, env))


def _shared_topics(state: Path, current: Pairings) -> Iterator[Check]:
    for name, hook in config.of_state(state).settings().webhook.items():
        machine = machine_that_knows(current, hook.url)
        if machine and (hook.answer != "off" or hook.detail in SHOWING_REQUESTS):
            detail = f"{machine} knows this topic, so it can read its requests and press buttons."
            fix = "Take a new topic with `agent-notify setup --phone URL`."
            yield Check(f"webhook.{name}", "shared", "broken", detail, fix)


def _tokens(machines: list[Pairing], env: Env) -> Iterator[Check]:
    distinct = {(each.server, each.token): each for each in machines}.values()

    if _within_patience(lambda: any(server.opens_too_much(each, env) for each in distinct)):
        yield Check(SUBJECT, "token", "note", WIDE_TOKEN, NARROW_THE_TOKEN)


def _within_patience(question: Callable[[], bool]) -> bool:
    with suppress(TimeoutError):  # The check of the server reports that.
        return threads.start(question).result(PATIENCE)
    return False


def _time_at(pairing: Pairing, topic: str, env: Env) -> float:
    with closing(server.client_of(pairing, env).lines(topic)) as lines:
        if first := next(lines, None):
            return first.time
    raise http.Failed(ENDED)


def _quota(left: int | None) -> Check:
    if left is None:
        return Check(SUBJECT, "quota", "ok", "The server names none.")
    if left >= server.LOW_QUOTA:
        return Check(SUBJECT, "quota", "ok", f"{left} messages are left today.")
    detail = f"{left} messages are left until 00:00 UTC, and are kept for blocked waits."
    fix = "Use a paid plan, or a server of your own."
    return Check(SUBJECT, "quota", "note" if left else "broken", detail, fix)
