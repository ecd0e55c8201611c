"""The calls that the relay makes on an ntfy server."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from agent_notify.channels import http
from agent_notify.channels.ntfy.client import Client, again_if_busy, new_phone_topic
from agent_notify.core.notices import Outcome
from agent_notify.fields import pick, text
from agent_notify.relay import wire
from agent_notify.relay.pairings import Pairing
from agent_notify.relay.wire import Direction

LOW_QUOTA = 50  # The rest of the day's messages are kept for blocked waits.
FAREWELL = "unpaired"  # A message down with this field ends the pairing.
RELAYED = Outcome("submitted", "relayed")
QUOTA_SPENT = Outcome(
    "rejected", "relay_quota", "The relay's server takes no more messages until 00:00 UTC."
)
BAD_KEY = Outcome("rejected", "relay_failed", "The relay's key is damaged. Pair the machine again.")
_DAILY_LIMIT = 42908
_CAUSES = {
    "unreachable": "cannot be reached",
    "unauthorized": "refuses the token, or needs one",
    "throttled": "is asked too often from this address",
    "tls_failed": "has a certificate that is not trusted",
    "timeout": "does not answer",
}

Env = Mapping[str, str]


def client_of(pairing: Pairing, env: Env) -> Client:
    return Client(urlsplit(pairing.server), env).with_token(pairing.token)


def publish(pairing: Pairing, direction: Direction, message: dict[str, Any], env: Env) -> Outcome:
    """A message may safely be sent again, so every failure counts as a rejection."""
    if not wire.is_key(pairing.key):  # Earlier releases stored a code without checking it.
        return BAD_KEY
    topic = pairing.up if direction == "up" else pairing.down

    def post() -> http.Reply:
        # A busy server passes a message on without keeping it. Sealed anew, the next one is not
        # taken for a replay, so the reader goes on from a message that the cache has.
        payload = {"topic": topic, "message": wire.seal(pairing, direction, message)}
        return client_of(pairing, env).request("POST", "", payload, {"Firebase": "no"})

    outcome, reply = again_if_busy(post)
    if outcome.status == "submitted" and text(reply, "id"):
        return RELAYED
    return QUOTA_SPENT if pick(reply, "code") == _DAILY_LIMIT else refusal(outcome)


def has_said_farewell(pairing: Pairing, env: Env) -> bool:
    """Whether the desktop has unpaired this machine, as far as the server still remembers."""
    with suppress(http.Failed):
        for line in client_of(pairing, env).backlog(pairing.down, "all"):
            opened = wire.unseal({pairing.machine: pairing}, "down", line.text)
            if opened and opened[1].get(FAREWELL):
                return True
    return False


def refusal(outcome: Outcome) -> Outcome:
    cause = _CAUSES.get(outcome.reason, "does not answer as ntfy does")
    return Outcome("rejected", "relay_failed", f"The relay's server {cause}.")


def quota(pairing: Pairing, env: Env) -> int | None:
    """How many more messages the server takes from here today, if it says."""
    _, reply = client_of(pairing, env).request("GET", "v1/account")
    remaining = pick(reply, "stats", "messages_remaining")
    return remaining if isinstance(remaining, int) else None


def opens_too_much(pairing: Pairing, env: Env) -> bool:
    """Whether its token opens a topic that is named as a phone's is, and closed to strangers."""
    topic = new_phone_topic()
    client = client_of(pairing, env)
    if not pairing.token or client.may_read(topic).status != "submitted":
        return False
    return client.as_a_stranger().may_read(topic).reason == "unauthorized"
