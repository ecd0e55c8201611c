"""What Expo says of each device: a ticket at once, and its result a quarter of an hour later."""

import asyncio
import hashlib
import time
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agent_notify.channels import http
from agent_notify.channels.destination import Destination, address, for_push, headers
from agent_notify.channels.expo import devices
from agent_notify.core.notices import Outcome
from agent_notify.core.settings import Push
from agent_notify.errors import UserError
from agent_notify.fields import pick
from agent_notify.store import manifest
from agent_notify.system import faults
from agent_notify.system.threads import in_thread

DELAY = 15 * 60
PAUSE = 60.0  # Without it, a state folder that cannot be written would make the worker spin.
FETCHED_WITHIN = 12.0
_KEPT = 24 * 3600
_BATCH = 300
_GONE = Outcome("rejected", "device_gone", "A device is no longer registered and was removed.")
_CREDENTIALS = Outcome(
    "rejected", "app_credentials", "The app's push credentials are wrong. Renew them with Expo."
)
_ERRORS = {
    "DeviceNotRegistered": _GONE,
    "InvalidCredentials": _CREDENTIALS,
    "MismatchSenderId": _CREDENTIALS,
    "MessageTooBig": Outcome("rejected", "too_big", "The message was too big for the device."),
    "MessageRateExceeded": Outcome("rejected", "throttled", "A device got too many messages."),
}
_OTHER = Outcome("rejected", "refused", "Expo reported an error for a device.")
_UNREADABLE = Outcome("unknown", "bad_reply", "Expo's answer for a device was unreadable.")


def call(destination: Destination, action: str, payload: object) -> http.Reply:
    url = address(destination)
    url = url._replace(path=f"{url.path.rstrip('/')}/--/api/v2/push/{action}")
    return http.request("POST", url.geturl(), headers(destination), destination.env, payload)


def keep(destination: Destination, tickets: dict[str, Any]) -> list[Outcome]:
    """Judge the tickets, which are by token, and keep the good ones until their results are due."""
    outcomes = {token: _verdict(ticket) for token, ticket in tickets.items()}
    now = time.time()
    server = _server(destination)
    # The push went out whether or not it can be noted.
    with suppress(UserError), devices.editing(destination.state) as registry:
        for token, outcome in outcomes.items():
            if outcome.status != "submitted":
                _note(registry, token, outcome)
            elif isinstance(id := tickets[token].get("id"), str):
                registry.tickets.append(devices.Ticket(id, token, server, now + DELAY, now + _KEPT))
    return list(outcomes.values())


def next_due(state: Path) -> float | None:
    """When the result of some ticket is next to be fetched."""
    with suppress(UserError):
        return min((ticket.due for ticket in devices.load(state).tickets), default=None)
    return None


def fetch(push: Push, state: Path, env: Mapping[str, str]) -> None:
    destination = replace(for_push(push, state), env=env)
    due = _claim(destination)
    for start in range(0, len(due), _BATCH):
        batch = {ticket.id: ticket.token for ticket in due[start : start + _BATCH]}
        reply = call(destination, "getReceipts", {"ids": list(batch)})
        ready = {id: found for id in batch if (found := pick(reply.data, "data", id))}
        with devices.editing(state) as registry:
            for ticket in [ticket for ticket in registry.tickets if ticket.id in ready]:
                _note(registry, ticket.token, _verdict(ready[ticket.id]))
            registry.tickets = [ticket for ticket in registry.tickets if ticket.id not in ready]


def _claim(destination: Destination) -> list[devices.Ticket]:
    """The tickets that are due, put off first so that a failure or a second worker skips them."""
    now = time.time()
    server = _server(destination)
    allowed = "push" in manifest.grant_of(destination.state, "", False)
    with devices.editing(destination.state) as registry:
        registry.tickets = [
            ticket
            for ticket in registry.tickets
            if allowed and ticket.expires > now and (ticket.server == server or ticket.due > now)
        ]
        due = [ticket for ticket in registry.tickets if ticket.due <= now]
        for ticket in due:
            ticket.due = now + DELAY
    return due


def _server(destination: Destination) -> str:
    return hashlib.sha256(destination.url.encode()).hexdigest()[:8]


def _verdict(ticket: Any) -> Outcome:
    """A ticket's `message` repeats the token, so only known codes are read."""
    if pick(ticket, "status") == "ok":
        return Outcome("submitted", "accepted")
    if pick(ticket, "status") == "error":
        return _ERRORS.get(str(pick(ticket, "details", "error")), _OTHER)
    return _UNREADABLE


def _note(registry: devices.Registry, token: str, outcome: Outcome) -> None:
    if outcome is _GONE:
        registry.forget(token)
    for device in registry.devices:
        if device.token == token:
            device.problem = outcome.explanation


@dataclass
class Fetcher:
    """The worker's stage that fetches the results of tickets when they are due."""

    _state: Path
    _settings: Callable[[], Push]
    _env: Callable[[], Mapping[str, str]]
    _start_task: Callable[[Coroutine[Any, Any, None]], object]
    _not_before: float = 0.0

    def tick(self, now: float) -> float | None:
        due = next_due(self._state)
        if due is None:
            return None
        if max(due, self._not_before) <= now:
            self._not_before = now + PAUSE
            self._start_task(self._fetch())
        return max(due, self._not_before)

    async def _fetch(self) -> None:
        with faults.noted("Receipts cannot be fetched from Expo", TimeoutError):
            fetching = in_thread(fetch, self._settings(), self._state, self._env())
            await asyncio.wait_for(fetching, FETCHED_WITHIN)
