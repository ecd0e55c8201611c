"""The steps of `relay add`, on the desktop."""

import base64
import os
import re
import secrets
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from agent_notify import config
from agent_notify.channels import destination
from agent_notify.channels.ntfy.client import PUBLIC_SERVER, new_phone_topic
from agent_notify.core.notices import SHOWING_REQUESTS
from agent_notify.errors import UserError
from agent_notify.fields import items, text
from agent_notify.install.phone import Phone
from agent_notify.relay import code, pairings, setup
from agent_notify.relay.pairings import Pairing
from agent_notify.relay.ssh import calls, wheel
from agent_notify.store import manifest
from agent_notify.store.history import History

INSTALLED_WITHIN = 600.0
SET_UP_WITHIN = 180.0
HEARD_WITHIN = 30.0


class Plan(NamedTuple):
    host: str
    name: str
    server: str
    token: str
    earlier: Pairing | None  # The machine keeps this pairing.


class PhoneOffer(NamedTuple):
    phone: Phone
    settings: dict[str, object]  # These are for its table under [webhook].
    is_shared: bool  # It is the desktop's own topic.


def plan(state: Path, host: str, name: str, server: str, token: str) -> Plan:
    """Whatever can be refused from here is, before the machine is touched."""
    current = pairings.load(state)
    added = [each for each in current.machines if current.hosts.get(each.machine) == host]
    name = name or next((each.name for each in added), _name_for(calls.checked_host(host)))
    earlier = setup.named(current.machines, name)
    if added and added[0] != earlier:
        raise UserError(f"{host} is paired as {added[0].name}. Revoke that to give it a new name.")
    if earlier and current.hosts.get(earlier.machine, host) != host:
        raise UserError(f"Another machine is called {name}. Give this one a --name.")
    trial = code.new_pairing(name, server or PUBLIC_SERVER, token, [])
    if earlier and server and earlier.server != trial.server:
        raise UserError(f"{name} uses {earlier.server}. Revoke it first, to move it.")
    return Plan(host, name, trial.server, token, earlier)


def install(host: str) -> None:
    values = f"wheel={wheel.NAME}\ncontent={base64.b64encode(wheel.build()).decode()}\n"
    script = Path(__file__).with_name("install.sh").read_text("utf-8")
    calls.run(host, "sh -s", f"{values}{script}".encode(), INSTALLED_WITHIN)


def set_up(host: str, answer: bool | None, offer: PhoneOffer | None) -> list[str]:
    """Return what its setup has to say."""
    phone = offer and offer.settings
    reply = calls.ask(host, "setup", SET_UP_WITHIN, answer=answer, phone=phone)
    return [text(line) for line in items(reply, "lines")[:100]]


def pair(state: Path, wanted: Plan, offer: PhoneOffer | None) -> tuple[Pairing, list[str]]:
    pairing = wanted.earlier
    notes: list[str] = []
    if not pairing:
        pairing, notes = setup.invite(state, wanted.name, wanted.server, wanted.token)
    with pairings.editing(state) as current:
        current.hosts[pairing.machine] = wanted.host
        if offer and offer.is_shared:
            current.shared_topics[offer.phone.link] = pairing.name
    calls.ask(wanted.host, "join", code=code.write(pairing))
    return pairing, notes


def prove(state: Path, host: str, pairing: Pairing) -> None:
    """The machine sends a test, which must come all the way round through the relay."""
    test = secrets.token_hex(4)
    calls.ask(host, "probe", id=test)
    deadline = time.monotonic() + HEARD_WITHIN
    history = History(state)
    with closing(history.db):
        while time.monotonic() < deadline:
            if history.notices_of(f"@{pairing.name}", test):
                return
            time.sleep(0.1)
    raise UserError(
        f"{pairing.name} is paired, but its test did not come. Run `agent-notify doctor`."
    )


def phone_offer(state: Path) -> PhoneOffer | None:
    """A topic with requests or buttons is not shared: the machine could read and press them."""
    hooks = config.of_state(state).settings().webhook
    granted = hooks if "webhook" in manifest.grant_of(state, "", installed=False) else {}
    for name, hook in granted.items():
        try:
            phone = Phone(name, destination.expand(hook.url, os.environ))
        except destination.Unusable:
            continue
        if not destination.is_ntfy(phone.url):
            continue
        is_shared = hook.answer == "off" and hook.detail not in SHOWING_REQUESTS
        if not is_shared:
            server = re.sub(r"//.*@", "//", phone.url).partition("?")[0].rpartition("/")[0]
            phone = Phone(name, f"{server}/{new_phone_topic()}")
        detail = hook.detail if is_shared else "project"
        settings = {"url": phone.url, "detail": detail, "after": hook.after, "clear": hook.clear}
        return PhoneOffer(phone, settings | {"kinds": list(hook.kinds)}, is_shared)
    return None


def _name_for(host: str) -> str:
    name = host.removeprefix("ssh://").rpartition("@")[2]
    is_an_address = re.fullmatch(r"[\d.:]+|\[.*", name)
    short = name if is_an_address else name.partition(".")[0]
    return re.sub(r"[^\w.-]+", "-", short).strip("-")[:32]
