"""Expo's verdicts on each device: a ticket at once, and a receipt a quarter of an hour later."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent_notify.channels.remote import transport
from agent_notify.channels.remote.destination import Destination, address, for_push, headers
from agent_notify.config.schema import Push
from agent_notify.errors import UserError
from agent_notify.model import Outcome
from agent_notify.store import devices, record

DELAY = 15 * 60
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

# Kept in memory, so that a state folder that cannot be written does not make the worker spin.
_resting_until: dict[Path, float] = {}


def call(destination: Destination, action: str, payload: object) -> transport.Reply:
    url = address(destination)
    url = url._replace(path=f"{url.path.rstrip('/')}/--/api/v2/push/{action}")
    return transport.request("POST", url.geturl(), headers(destination), payload)


def dig(data: Any, *path: str | int) -> Any:
    try:
        for step in path:
            data = data[step]
    except (LookupError, TypeError):
        return None
    return data


def file_tickets(destination: Destination, tickets: dict[str, Any]) -> list[Outcome]:
    """Takes tickets by token, and keeps the good ones for their receipts."""
    outcomes = {token: _verdict(ticket) for token, ticket in tickets.items()}
    now, server = time.time(), _server(destination)
    # The push went out whether or not it can be noted.
    with suppress(UserError), devices.editing(destination.state) as registry:
        for token, outcome in outcomes.items():
            if outcome.status != "submitted":
                _note(registry, token, outcome)
            elif isinstance(id := tickets[token].get("id"), str):
                registry.tickets.append(devices.Ticket(id, token, server, now + DELAY, now + _KEPT))
    return list(outcomes.values())


def next_chore(state: Path) -> float | None:
    """When receipts are next due, in seconds since the epoch."""
    with suppress(UserError):
        if tickets := devices.load(state).tickets:
            return max(min(ticket.due for ticket in tickets), _resting_until.get(state, 0))
    return None


def rest(state: Path) -> None:
    _resting_until[state] = time.time() + 60


def fetch(push: Push, state: Path) -> None:
    destination = for_push(push, state)
    due = _claim(destination)
    for start in range(0, len(due), _BATCH):
        batch = {ticket.id: ticket.token for ticket in due[start : start + _BATCH]}
        reply = call(destination, "getReceipts", {"ids": list(batch)})
        ready = {id: found for id in batch if (found := dig(reply.data, "data", id))}
        with devices.editing(state) as registry:
            for ticket in [ticket for ticket in registry.tickets if ticket.id in ready]:
                _note(registry, ticket.token, _verdict(ready[ticket.id]))
            registry.tickets = [ticket for ticket in registry.tickets if ticket.id not in ready]


def _claim(destination: Destination) -> list[devices.Ticket]:
    """The tickets that are due, put off first so that a failure or a second worker skips them."""
    now, server = time.time(), _server(destination)
    allowed = "push" in record.consent(destination.state, "", False)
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
    """Its `message` repeats the token, so only known codes are read."""
    if dig(ticket, "status") == "ok":
        return Outcome("submitted", "accepted")
    if dig(ticket, "status") == "error":
        return _ERRORS.get(str(dig(ticket, "details", "error")), _OTHER)
    return _UNREADABLE


def _note(registry: devices.Registry, token: str, outcome: Outcome) -> None:
    if outcome is _GONE:
        registry.forget(token)
    for device in registry.devices:
        if device.token == token:
            device.problem = outcome.explanation
