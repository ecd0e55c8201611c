"""Puts a query to the worker and waits for its reply."""

from __future__ import annotations

import json
import os
import time

from agent_notify import files
from agent_notify.core import arguments, receipts
from agent_notify.errors import UserError
from agent_notify.spool import origin
from agent_notify.spool.records import Spool, reply_to
from agent_notify.text import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

TAKEN_WITHIN = 12.0
ANSWERED_WITHIN = 45.0
DRAINED_WITHIN = 2.5  # Some agents give their last hook three seconds.
# The names of these two queries are a released format.
ARRIVED = "visited"
SEEN = "dismissed"
_SEND = {
    "properties": {
        "title": {"type": "string", "maxBytes": 256},
        "body": {"type": "string", "maxBytes": 4096},
        "request_id": {"type": "string", "maxBytes": 256},
        "category": {"type": "string", "enum": ("info", "progress", "attention")},
        "navigation": {"type": "string", "enum": ("best_effort", "none", "required")},
    },
    "required": [],  # `send` itself requires a title, and one that is not blank.
}
_SEND_DEFAULTS = {"body": "", "category": "info", "navigation": "best_effort"}


class NoReply(UserError):
    """The worker never took the query, so it had no effect."""


class ReplyLost(NoReply):
    """The worker took the query, and may have acted on it."""


def send(state: str, fields: Json, caller: Json | None = None) -> Json:
    """Notify now, and return the receipt."""
    given = {name: value for name, value in fields.items() if value is not None}
    request_id = given.get("request_id")
    if not (request_id and isinstance(request_id, str)):
        request_id = os.urandom(16).hex()
    fault = arguments.fault(_SEND, given)
    if not fault and not clean(given.get("title", "")).strip():
        fault = "A title is required."
    if fault:
        return receipts.without_channels(request_id[:256], "rejected", "invalid_request", fault)
    try:
        return ask(state, "send", caller, _SEND_DEFAULTS | given | {"request_id": request_id})
    except ReplyLost as error:
        return receipts.without_channels(request_id, "unknown", "worker_lost", str(error))
    except NoReply as error:
        return receipts.without_channels(request_id, "rejected", "worker_unavailable", str(error))


def status(state: str, caller: Json | None) -> Json:
    """What would happen to a notification from `caller`, or {"error"}."""
    try:
        return ask(state, "status", caller, {})
    except NoReply as error:
        return {"error": str(error)}


def identify(state: str, caller: Json | None) -> Json | None:
    """The agent and current session of `caller`, if they can be told."""
    try:
        return ask(state, "identify", caller, {}) or None
    except NoReply:
        return None


def let_the_worker_finish(spool: Spool) -> None:
    """Wait a moment for the last alerts, since the worker may be killed as soon as we go."""
    path = spool.put({"query": {"name": "drain"}, "origin": {}})
    spool.wake_or_start()
    deadline = time.monotonic() + DRAINED_WITHIN
    while not files.delete(reply_to(path)) and time.monotonic() < deadline:
        time.sleep(0.02)


def ask(state: str, name: str, caller: Json | None, fields: Json, login: str = "") -> Json:
    """Ask the worker of this login, or of another. Raises NoReply."""
    spool = Spool(state, login)
    query = {"name": name, "caller": caller or {}, "fields": fields, "cwd": _cwd()}
    try:
        path = spool.put({"query": query, "origin": origin.capture(spool.state)})
    except OSError as error:
        raise NoReply(f"{spool.state} cannot be written: {error.strerror}.") from None
    reply = _await_reply(spool, path)
    if "error" in reply:
        raise NoReply(reply["error"])
    return reply


def _await_reply(spool: Spool, path: str) -> Json:
    """The worker deletes a query before acting on it, so one that we delete had no effect."""
    reply_path = reply_to(path)
    began = time.monotonic()
    next_wake = 0.0
    while not os.path.exists(reply_path):
        waited = time.monotonic() - began
        if waited >= next_wake:
            next_wake = waited + 1
            if waited > TAKEN_WITHIN and files.delete(path):
                raise NoReply("The worker does not answer. Run `agent-notify doctor`.")
            if os.path.exists(path):
                _wake_or_start(spool)
            elif (waited > ANSWERED_WITHIN or not spool.wake()) and not os.path.exists(reply_path):
                raise ReplyLost("The worker stopped before it could say what happened.")
        time.sleep(min(0.001 + waited / 50, 0.05))
    with open(reply_path, "rb") as file:
        reply: Json = json.load(file)
    files.delete(reply_path)
    return reply


def _wake_or_start(spool: Spool) -> None:
    try:
        spool.wake_or_start(for_a_query=True)
    except OSError:
        return  # This is tried again each second, until the query is taken back.


def _cwd() -> str:
    try:
        return os.getcwd()
    except OSError:
        return ""
