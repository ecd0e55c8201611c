"""Reads and answers a request as a second client of Codex's daemon. A waiting hook would hide it.

The protocol is experimental, so after anything unexpected nothing is offered. An error in reply to
a request would reject it, so a request that is not being answered gets no reply at all.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from agent_notify import __version__
from agent_notify.agents.codex import daemon
from agent_notify.core.offers import APPROVE, Offer
from agent_notify.core.session import Session
from agent_notify.fields import items, pick, text
from agent_notify.system import processes

COMMAND, PATCH = "item/commandExecution/requestApproval", "item/fileChange/requestApproval"
QUESTION, FORM = "item/tool/requestUserInput", "mcpServer/elicitation/request"
PATIENCE = 3.0
CALL_HEARD_WITHIN = 2.0
# These say nothing of what a command would be allowed to do.
_ABOUT_A_COMMAND = {
    "threadId", "turnId", "itemId", "approvalId", "startedAtMs", "reason", "command", "cwd", "kind",
    "commandActions", "availableDecisions", "proposedExecpolicyAmendment", "environmentId",
    "proposedNetworkPolicyAmendments",
}  # fmt: skip

Json = dict[str, Any]


class _Client:
    def __init__(self, connection: Any) -> None:
        self._connection, self._deadline = connection, time.monotonic() + PATIENCE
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


def read(session: Session, key: str) -> tuple[Offer, str] | None:
    request = session.requests.get(key)
    hosts = processes.existing([session.pid] if processes.is_visible(session) else [])
    is_on_the_daemon = any(daemon.is_daemon(processes.arguments(each)) for each in hosts)
    if not (request and is_on_the_daemon) or request.actor or request.lasting:
        return None
    # The hook that names the call is not waited for, so it can be heard of after the request.
    deadline = time.monotonic() + CALL_HEARD_WITHIN
    while not (request.call or session.calls.get(key)) and time.monotonic() < deadline:
        time.sleep(0.02)
    calls = {request.call, *session.calls.get(key, [])}
    with suppress(Exception), _joined(session) as client:
        for message in client.messages():
            is_form = message.get("method") == FORM and len(session.requests) == 1
            is_this_call = text(message, "params", "itemId") in calls - {""}
            if _is_a_request(message, session) and (is_form or is_this_call):
                offer = _offer(message["method"], message["params"], session)
                return (offer, _reference(message)) if offer else None
    return None


def send(session: Session, reference: str, choice: str) -> str:
    outcome = "failed"
    with suppress(Exception), _joined(session) as client:
        outcome = "too_late"
        request = next(each for each in client.messages() if _reference(each) == reference)
        client.send({"id": request["id"], "result": _result(request, choice)})
        outcome = "sent"
        for message in client.messages():
            is_resolved = message.get("method") == "serverRequest/resolved"
            if is_resolved and pick(message, "params", "requestId") == request["id"]:
                return "answered"
    return outcome


@contextmanager
def _joined(session: Session) -> Iterator[_Client]:
    """A newcomer is sent the open requests. It must not stay, as it keeps the session alive."""
    from websockets.sync.client import unix_connect

    home = processes.environment_of(session).get("CODEX_HOME") or os.path.expanduser("~/.codex")
    path = os.path.realpath(os.path.join(home, "app-server-control", "app-server-control.sock"))
    options: Json = {"open_timeout": PATIENCE, "close_timeout": 0.2, "compression": None}
    with unix_connect(path, max_size=None, **options) as connection:
        client = _Client(connection)
        client.call("initialize", {"clientInfo": {"name": "agent-notify", "version": __version__}})
        client.send({"method": "initialized"})
        if session.id not in client.call("thread/loaded/list", {})["data"]:
            raise LookupError
        client.call("thread/resume", {"threadId": session.id, "excludeTurns": True})
        yield client


def _is_a_request(message: Json, session: Session) -> bool:
    return "id" in message and text(message, "params", "threadId") == session.id


def _reference(message: Json) -> str:
    """Ids start again with the daemon, so a request is known by all that it says."""
    whole = json.dumps([message.get(name) for name in ("id", "method", "params")], sort_keys=True)
    return hashlib.sha256(whole.encode()).hexdigest()


def _offer(method: str, params: Json, session: Session) -> Offer | None:
    if method == COMMAND and isinstance(command := params.get("command"), str):
        rest = {name: params[name] for name in params.keys() - _ABOUT_A_COMMAND if params[name]}
        if params.get("cwd") not in (None, session.cwd):
            rest["cwd"] = params["cwd"]
        more = json.dumps(rest, ensure_ascii=False, sort_keys=True) if rest else ""
        return Offer(f"Run{more}: {command}", is_whole=params.get("kind", "command") == "command")
    if method == PATCH:  # It names no file, and has no diff.
        return Offer("Change files. Only the terminal shows which, and how.", is_whole=False)
    if method == FORM and pick(params, "_meta", "codex_approval_kind") == "mcp_tool_call":
        arguments = pick(params, "_meta", "tool_params")
        shown = f"{params['message']} {json.dumps(arguments, ensure_ascii=False)}"
        return Offer(shown, is_whole=arguments is not None)
    if method == QUESTION and len(questions := items(params, "questions")) == 1:
        options = [text(each, "label") for each in items(questions, 0, "options")]
        return Offer(text(questions, 0, "question"), options) if options else None
    return None


def _result(request: Json, choice: str) -> Json:
    if request["method"] == QUESTION:
        question = request["params"]["questions"][0]
        chosen = question["options"][int(choice) - 1]["label"]
        return {"answers": {question["id"]: {"answers": [chosen]}}}
    decision = "accept" if choice == APPROVE else "decline"
    if request["method"] == FORM:
        return {"action": decision, "content": {} if choice == APPROVE else None}
    return {"decision": decision}
