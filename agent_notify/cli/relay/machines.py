"""The desktop's end of what is asked of a machine over ssh. A reply is trusted only as text."""

import time
from functools import partial
from pathlib import Path
from typing import Any

from agent_notify.core.session import Session
from agent_notify.errors import UserError
from agent_notify.fields import items, pick, text
from agent_notify.peek.reading import SOURCES, Peek
from agent_notify.relay import pairings
from agent_notify.relay.pairings import Pairing
from agent_notify.relay.ssh import calls
from agent_notify.system import threads
from agent_notify.text import clean, dotted, label
from agent_notify.worker.sessions import plain_id

Json = dict[str, Any]
LISTED_WITHIN = 15.0
_CHOICES = ("approve", "deny", *"123456789")


def peek(state: Path, session: Session) -> tuple[Peek, Json | None]:
    reply = _ask(state, session, "peek")
    if reply.get("request"):
        request = _request(reply["request"])
        return Peek(request["text"], "request"), request
    source = next((each for each in SOURCES if each == reply.get("source")), SOURCES[-1])
    return Peek(_whole(reply, "text"), source), None


def open_requests(state: Path, session: Session) -> list[Json]:
    if not (found := items(_ask(state, session, "requests"), "requests")):
        raise UserError("That request is over.")
    return [_request(each) for each in found[:100]]


def answer(state: Path, session: Session, request: str, choice: str, reason: str) -> Json:
    reply = _ask(state, session, "answer", request=request, choice=choice, reason=reason)
    return {name: label(text(reply, name), 400) for name in ("status", "explanation")}


def attach_command(state: Path, session: Session) -> list[str]:
    host = pairings.load(state).host_of(session.host)
    return calls.attach_command(host, plain_id(_as_known_there(session))) if host else []


def other_rows(state: Path) -> tuple[list[Json], list[str]]:
    """The rows of the added machines' sessions, and any failures."""
    current = pairings.load(state)
    hosts = {each.name: current.host_of(each.name) for each in current.machines}
    asking = {
        name: threads.start(partial(calls.ask, host, "status", LISTED_WITHIN))
        for name, host in hosts.items()
        if host
    }
    rows: list[Json] = []
    failures = []
    for name, reply in asking.items():
        try:
            rows += [_row(name, each) for each in items(reply.result(), "rows")[:200]]
        except UserError as error:
            failures.append(str(error))
    return rows, failures


def say_farewell(state: Path, machines: list[Pairing], hosts: dict[str, str]) -> list[str]:
    """Tell each machine that it is unpaired, and return a line for the user about each."""
    from agent_notify.relay import setup

    leaving = {
        each: threads.start(partial(calls.ask, host, "leave", LISTED_WITHIN, machine=each.machine))
        for each in machines
        if (host := hosts.get(each.machine))
    }
    left = [each for each, reply in leaving.items() if not reply.exception()]
    untold = setup.say_farewell(state, [each for each in machines if each not in left])
    by_hand = "It could not be told, so run `agent-notify relay leave` there."
    return [
        f"Unpaired {each.name}. {by_hand if each in untold else 'It has been told.'}"
        for each in machines
    ]


def _ask(state: Path, session: Session, name: str, **fields: str) -> Json:
    if not (host := pairings.load(state).host_of(session.host)):
        raise UserError(
            f"That session runs on {session.host}. To read and answer it from here, set that "
            f"machine up over ssh: `agent-notify relay add HOST --name {session.host}`."
        )
    return calls.ask(
        host, name, calls.ANSWERED_WITHIN, session=_as_known_there(session).key, **fields
    )


def _as_known_there(session: Session) -> Session:
    return Session(session.agent, session.id.removesuffix(f"@{session.host}"))


def _request(given: object) -> Json:
    return {
        "request": label(text(given, "request"), 64),
        "kind": label(text(given, "kind"), 16),
        "text": _whole(given, "text"),
        "choices": [each for each in _CHOICES if each in items(given, "choices")],
        "gap": label(text(given, "gap"), 400),
        "takes_reason": pick(given, "takes_reason") is True,
    }


def _row(name: str, given: object) -> Json:
    since = pick(given, "since")
    texts = ("agent", "state", "project", "branch", "title")
    return {
        **{field: label(text(given, field)) for field in texts},
        **{
            mark: pick(given, mark) is True for mark in ("seen", "dismissed", "snoozed", "disabled")
        },
        "session": f"{label(text(given, 'session'), 100)}@{name}",
        "waiting": False,  # Only what the relay has brought is in the queue.
        "since": since if isinstance(since, int | float) and 0 < since < 1e11 else time.time(),
        "name": f"{name}: {label(text(given, 'name'))}",
        "host": name,
        "where": dotted(name, label(text(given, "where"))),
    }


def _whole(given: object, name: str) -> str:
    value = pick(given, name)
    return clean(value, lines=True) if isinstance(value, str) else ""
