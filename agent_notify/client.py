"""Asks the worker something and waits for its answer. The MCP server loads this: keep it lean."""

from __future__ import annotations

import json
import os
import time

from agent_notify import origin, receipts, spool
from agent_notify.text import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

_MAX_BYTES = {"title": 256, "body": 4096, "request_id": 256}
_CHOICES = {
    "category": ("info", "progress", "attention"),
    "navigation": ("best_effort", "none", "required"),
}
TAKEN_WITHIN = 12.0
ANSWERED_WITHIN = 45.0


class NoAnswer(Exception):
    """The worker never took the request, so it had no effect."""


class AnswerLost(NoAnswer):
    """The worker took the request, and may have acted on it."""


def send(state: str, fields: Json, caller: Json | None = None) -> Json:
    """Notify now, and return the receipt."""
    given = {name: value for name, value in fields.items() if value is not None}
    request_id = given.get("request_id")
    if not (request_id and isinstance(request_id, str)):
        request_id = os.urandom(16).hex()
    if fault := _fault(given):
        return receipts.bare(request_id[:256], "rejected", "invalid_request", fault)
    defaults = {"body": ""} | {name: choices[0] for name, choices in _CHOICES.items()}
    try:
        return _ask(state, "send", caller, defaults | given | {"request_id": request_id})
    except AnswerLost as error:
        return receipts.bare(request_id, "unknown", "worker_lost", str(error))
    except NoAnswer as error:
        return receipts.bare(request_id, "rejected", "worker_unavailable", str(error))


def status(state: str, caller: Json | None) -> Json:
    """What would happen to a notification from `caller`, or {"error"}."""
    try:
        return _ask(state, "status", caller, {})
    except NoAnswer as error:
        return {"error": str(error)}


def identify(state: str, caller: Json | None) -> Json | None:
    """The agent and current session of `caller`, if they can be told."""
    try:
        return _ask(state, "identify", caller, {}) or None
    except NoAnswer:
        return None


def _fault(fields: Json) -> str:
    for name, value in fields.items():
        if name not in _MAX_BYTES and name not in _CHOICES:
            known = ", ".join([*_MAX_BYTES, *_CHOICES])
            return f"There is no field {clean(name)[:40]!r}. The fields are {known}."
        if not isinstance(value, str):
            return f"The {name} must be a string."
        if name in _CHOICES and value not in _CHOICES[name]:
            return f"The {name} must be one of {', '.join(_CHOICES[name])}."
        if name in _MAX_BYTES and len(value.encode(errors="replace")) > _MAX_BYTES[name]:
            return f"The {name} is longer than {_MAX_BYTES[name]} bytes. Shorten it."
    return "" if clean(fields.get("title", "")).strip() else "A title is required."


def _ask(state: str, question: str, caller: Json | None, fields: Json) -> Json:
    queue = spool.Spool(state)
    request = {"question": question, "caller": caller or {}, "fields": fields, "cwd": _cwd()}
    try:
        path = queue.put({"request": request, "origin": origin.capture()})
    except OSError as error:
        raise NoAnswer(f"{queue.state} cannot be written: {error.strerror}.") from None
    answer = _await(queue, path)
    if "error" in answer:
        raise NoAnswer(answer["error"])
    return answer


def _await(queue: spool.Spool, path: str) -> Json:
    """The worker deletes a request before acting on it, so one that we delete had no effect."""
    reply = spool.reply_to(path)
    began = time.monotonic()
    next_ring = 0.0
    while not os.path.exists(reply):
        waited = time.monotonic() - began
        if waited >= next_ring:
            next_ring = waited + 1
            if waited > TAKEN_WITHIN and spool.take(path):
                raise NoAnswer("The worker does not answer. Run `agent-notify doctor`.")
            if os.path.exists(path):
                _ring(queue)
            elif (waited > ANSWERED_WITHIN or not queue.knock()) and not os.path.exists(reply):
                raise AnswerLost("The worker stopped before it could say what happened.")
        time.sleep(min(0.001 + waited / 50, 0.05))
    with open(reply, "rb") as file:
        answer: Json = json.load(file)
    spool.take(reply)
    return answer


def _ring(queue: spool.Spool) -> None:
    try:
        queue.ring()
    except OSError:
        return  # Tried again in a second, until the request is taken back.


def _cwd() -> str:
    try:
        return os.getcwd()
    except OSError:
        return ""
