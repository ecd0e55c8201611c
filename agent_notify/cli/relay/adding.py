"""`relay add`, step by step."""

import sys
from pathlib import Path

import typer

from agent_notify import __version__
from agent_notify.cli.output import say
from agent_notify.errors import UserError
from agent_notify.relay import memory
from agent_notify.relay.ssh import adding
from agent_notify.relay.ssh.adding import PhoneOffer, Plan

SHARED = """\
To reach your phone while this desktop sleeps, {name} needs the address of your ntfy topic, with any
password in it. It could then read every alert on that topic, and send its own."""
APART = """\
To reach your phone while this desktop sleeps, {name} needs an ntfy topic. Yours carries requests,
so it gets a new one, for you to subscribe to. It learns nothing of yours but the server."""
NO_PHONE = "This desktop has no ntfy topic to offer. Run `agent-notify setup --phone` first."


def run(
    state: Path,
    host: str,
    name: str,
    server: str,
    token: str,
    phone: bool | None,
    answer: bool | None,
) -> None:
    wanted = adding.plan(state, host, name, server, token)
    offer = _accepted_offer(state, wanted, phone)
    say(f"Installing agent-notify {__version__} on {host}…")
    adding.install(host)
    say("Wiring its agents…")
    for line in adding.set_up(host, answer, offer):
        say(f"  {line}")
    say(f"Pairing it as {wanted.name}…")
    pairing, notes = adding.pair(state, wanted, offer)
    for note in notes:
        say(f"  {note}")
    say("Sending a test from there…")
    adding.prove(state, host, pairing)
    say(f"The test came. The waits of {pairing.name} now reach this desktop.")
    if offer and not offer.is_shared:
        say(f"On your phone, also subscribe to {offer.phone.link}")
    if pairing.machine not in memory.load_heard(state).with_a_phone:
        way = f"agent-notify relay add {host} --phone"
        say(f"It is silent while this desktop sleeps. To change that: {way}")
    if answer is None and not wanted.earlier:
        say(f"To answer its requests from here: agent-notify relay add {host} --answer")


def _accepted_offer(state: Path, wanted: Plan, phone: bool | None) -> PhoneOffer | None:
    offer = adding.phone_offer(state)
    if phone and not offer:
        raise UserError(NO_PHONE)
    has_one = wanted.earlier and wanted.earlier.machine in memory.load_heard(state).with_a_phone
    may_ask = phone is None and not has_one and sys.stdin.isatty()
    if not (offer and (phone or may_ask)):
        return None
    say((SHARED if offer.is_shared else APART).format(name=wanted.name))
    return offer if phone or typer.confirm("Set that up?", default=True) else None
