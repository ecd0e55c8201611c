"""Reads and answers a request as a second client of Codex's daemon. A waiting hook would hide it.

The protocol is experimental, so after anything unexpected nothing is offered. An error in reply to
a request would reject it, so a request that is not being answered gets no reply at all.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from agent_notify import __version__
from agent_notify.agents.codex import daemon, transcript
from agent_notify.agents.codex.offers import COMMAND, FORM, PATCH, QUESTION
from agent_notify.agents.parts import Pending
from agent_notify.core.offers import APPROVE
from agent_notify.core.session import Session
from agent_notify.fields import items, pick, text
from agent_notify.system import faults, processes

PATIENCE = 3.0
CALL_HEARD_WITHIN = 2.0

Json = dict[str, Any]


class _Client:
    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._deadline = time.monotonic() + PATIENCE
        self._unread: list[Json] = []

    def send(self, message: Json) -> None:
        self._connection.send(json.dumps(message))

    def call(self, method: str, params: Json) -> Any:
        self.send({"id": method, "method": method, "params": params})
        while (message := self._receive()).get("id") != method or "method" in message:
            self._unread.append(message)
        return message["result"]

    def messages(self) -> Iterator[Json]:
        """It raises TimeoutError once the client's time is up."""
        while True:
            yield self._unread.pop(0) if self._unread else self._receive()

    def _receive(self) -> Json:
        return dict(json.loads(self._connection.recv(max(0, self._deadline - time.monotonic()))))


def read(session: Session, key: str) -> list[Pending]:
    request = session.requests.get(key)
    hosts = processes.existing([session.pid] if processes.is_visible(session) else [])
    is_on_the_daemon = any(daemon.is_daemon(processes.arguments(each)) for each in hosts)
    if not (request and is_on_the_daemon) or request.actor or request.lasting:
        return []
    # The hook that names the call is not waited for, so it can be heard of after the request.
    deadline = time.monotonic() + CALL_HEARD_WITHIN
    while not (request.call or session.calls.get(key)) and time.monotonic() < deadline:
        time.sleep(0.02)
    found: dict[str, Pending] = {}
    with _despite_trouble(), _joined(session) as (client, folder):
        for message in client.messages():
            if not _is_asked_by(message, session, key):
                continue
            reference = _reference(message)
            params = message["params"]
            if message["method"] == PATCH:
                params = params | {"changes": _changes(client, session, params["itemId"])}
            asked = {"method": message["method"], "params": params, "key": key}
            found[reference] = Pending(asked, folder, reference, text(params, "itemId"))
            if len(found) >= request.copies:
                break
    return list(found.values())


def send(session: Session, reference: str, choice: str) -> str:
    outcome = "failed"
    with _despite_trouble(), _joined(session) as (client, _):
        outcome = "too_late"
        request = next(each for each in client.messages() if _reference(each) == reference)
        client.send({"id": request["id"], "result": _result(request, choice)})
        outcome = "sent"
        for message in client.messages():
            is_resolved = message.get("method") == "serverRequest/resolved"
            if is_resolved and pick(message, "params", "requestId") == request["id"]:
                return "answered"
    return outcome


def _despite_trouble() -> AbstractContextManager[None]:
    """The daemon may go away or fall silent, and the request may be over."""
    from websockets.exceptions import ConnectionClosed

    return faults.noted("Codex's daemon cannot be asked", OSError, ConnectionClosed, StopIteration)


@contextmanager
def _joined(session: Session) -> Iterator[tuple[_Client, str]]:
    """A client, and the session's folder. A newcomer is sent the open requests.

    It must not stay, as it keeps the session alive.
    """
    from websockets.sync.client import unix_connect

    home = transcript.home(session)
    path = os.path.realpath(os.path.join(home, "app-server-control", "app-server-control.sock"))
    options: Json = {"open_timeout": PATIENCE, "close_timeout": 0.2, "compression": None}
    with unix_connect(path, max_size=None, **options) as connection:
        client = _Client(connection)
        about = {"name": "agent-notify", "version": __version__}
        # Without this capability the daemon leaves out a command's extra permissions.
        client.call("initialize", {"clientInfo": about, "capabilities": {"experimentalApi": True}})
        client.send({"method": "initialized"})
        if session.id not in client.call("thread/loaded/list", {})["data"]:
            raise LookupError
        thread = client.call("thread/resume", {"threadId": session.id, "excludeTurns": True})
        yield client, thread["cwd"]


def _is_asked_by(message: Json, session: Session, key: str) -> bool:
    """Whether the message is a request, and one that the session knows by this key."""
    method = message.get("method")
    if "id" not in message or text(message, "params", "threadId") != session.id:
        return False
    if method == FORM:  # It names no call.
        is_for_a_tool = pick(message, "params", "_meta", "codex_approval_kind") == "mcp_tool_call"
        return is_for_a_tool and list(session.requests) == [key]
    calls = {session.requests[key].call, *session.calls.get(key, [])} - {""}
    is_one_choice = len(items(message, "params", "questions")) == 1 and bool(
        items(message, "params", "questions", 0, "options")
    )
    is_answerable = method in (COMMAND, PATCH) or (method == QUESTION and is_one_choice)
    return is_answerable and text(message, "params", "itemId") in calls


def _changes(client: _Client, session: Session, item: str) -> list[object]:
    """A request to change files names none. Only resuming gives the running turn's own items."""
    page = {"limit": 1, "itemsView": "full"}
    params = {"threadId": session.id, "excludeTurns": True, "initialTurnsPage": page}
    turn = pick(client.call("thread/resume", params), "initialTurnsPage", "data", 0)
    pending = [
        each
        for each in items(turn, "items")
        if (text(each, "id"), text(each, "status")) == (item, "inProgress")
    ]
    return items(pending, 0, "changes") if len(pending) == 1 else []


def _reference(message: Json) -> str:
    """Ids start again with the daemon, so a request is known by all that it says."""
    whole = json.dumps([message.get(name) for name in ("id", "method", "params")], sort_keys=True)
    return hashlib.sha256(whole.encode()).hexdigest()


def _result(request: Json, choice: str) -> Json:
    if request["method"] == QUESTION:
        question = request["params"]["questions"][0]
        chosen = question["options"][int(choice) - 1]["label"]
        return {"answers": {question["id"]: {"answers": [chosen]}}}
    decision = "accept" if choice == APPROVE else "decline"
    if request["method"] == FORM:
        return {"action": decision, "content": {} if choice == APPROVE else None}
    return {"decision": decision}
