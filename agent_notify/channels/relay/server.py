"""The calls that the relay makes on an ntfy server."""

import json
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, suppress
from typing import Any, NamedTuple

from agent_notify.channels import http, ntfy
from agent_notify.channels.relay import envelope
from agent_notify.channels.relay.envelope import Direction
from agent_notify.core.notices import Outcome
from agent_notify.fields import pick, text
from agent_notify.store.pairings import Pairing

LOW_QUOTA = 50  # The rest of the day's messages are kept for blocked waits.
RELAYED = Outcome("submitted", "relayed")
QUOTA_SPENT = Outcome(
    "rejected", "relay_quota", "The relay's server takes no more messages until 00:00 UTC."
)
NOT_NTFY = Outcome("rejected", "bad_reply")
_DAILY_LIMIT = 42908
_CAUSES = {
    "unreachable": "cannot be reached",
    "unauthorized": "refuses the token, or needs one",
    "throttled": "is asked too often from this address",
    "tls_failed": "has a certificate that is not trusted",
    "timeout": "does not answer",
}

Env = Mapping[str, str]


class Line(NamedTuple):
    event: str  # "open", "keepalive" or "message"
    id: str
    time: float  # By the server's clock, in whole seconds.
    text: str


def publish(pairing: Pairing, direction: Direction, message: dict[str, Any], env: Env) -> Outcome:
    """A message may safely be sent again, so every failure counts as a rejection."""
    topic = pairing.up if direction == "up" else pairing.down
    headers = _credentials(pairing) | {"Firebase": "no"}

    def post() -> http.Reply:
        # A busy server passes a message on without keeping it. Sealed anew, the next one is not
        # taken for a replay, so the reader goes on from a message that the cache has.
        payload = {"topic": topic, "message": envelope.seal(pairing, direction, message)}
        return http.request("POST", f"{pairing.server}/", headers, env, payload)

    outcome, reply = ntfy.again_if_busy(post)
    if outcome.status == "submitted" and text(reply, "id"):
        return RELAYED
    return QUOTA_SPENT if pick(reply, "code") == _DAILY_LIMIT else refusal(outcome)


def refusal(outcome: Outcome) -> Outcome:
    cause = _CAUSES.get(outcome.reason, "does not answer as ntfy does")
    return Outcome("rejected", "relay_failed", f"The relay's server {cause}.")


def quota(pairing: Pairing, env: Env) -> int | None:
    """How many more messages the server takes from here today, if it says."""
    _, reply = http.request("GET", f"{pairing.server}/v1/account", _credentials(pairing), env)
    remaining = pick(reply, "stats", "messages_remaining")
    return remaining if isinstance(remaining, int) else None


def lines(pairing: Pairing, topic: str, env: Env) -> Generator[Line, None, None]:
    """What comes from now on. Raises http.Failed."""
    return _read(pairing, f"{topic}/json", env)


def backlog(pairing: Pairing, topic: str, env: Env, since: str) -> Iterator[Line]:
    """What the server has kept. Raises http.Failed, perhaps after a part of it."""
    path = f"{topic}/json?poll=1&since={since}"
    for pause in ntfy.BUSY_PAUSES:
        try:
            yield from _read(pairing, path, env)
            return
        except http.Failed as failure:
            if failure.outcome.reason != "server_error":
                raise
        time.sleep(pause)
    yield from _read(pairing, path, env)


def _read(pairing: Pairing, path: str, env: Env) -> Generator[Line, None, None]:
    url = f"{pairing.server}/{path}"
    with closing(http.lines(url, _credentials(pairing), env, ntfy.SILENCE)) as stream:
        for line in stream:
            with suppress(ValueError, RecursionError):
                data = json.loads(line)
                at = float(text(data, "time"))
                yield Line(text(data, "event"), text(data, "id"), at, text(data, "message"))


def _credentials(pairing: Pairing) -> dict[str, str]:
    return {"Authorization": f"Bearer {pairing.token}"} if pairing.token else {}
