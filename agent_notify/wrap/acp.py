"""Reads the waits out of the Agent Client Protocol: JSON-RPC, with one message on each line."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from agent_notify.agents.base import cause_of_status
from agent_notify.core.session import remember
from agent_notify.fields import pick, text
from agent_notify.wrap.reporter import Fields

MOST_BYTES = 32 * 1024 * 1024
MOST_OPEN = 1000  # This bounds the sessions, and the calls that await a response.
TOO_LONG = "A message of over 32 MiB passed through `wrap` unread, so a wait may have been missed."
_OPENING = ("session/new", "session/load", "session/resume", "session/fork")
_ASKING = {"session/request_permission": "approval", "elicitation/create": "question"}
_NEEDS_A_LOGIN = "-32000"


class Lines:
    """Joins the chunks of one direction into messages."""

    def __init__(self, take: Callable[[object], None], report: Callable[[Fields], None]) -> None:
        self._take = take
        self._report = report
        self._line = bytearray()
        self._is_too_long = False

    def look(self, chunk: bytes) -> bytes:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            self._add(end)
            line = self._line
            self._line = bytearray()
            self._is_too_long = False
            self._parse(line)
        self._add(rest)
        return chunk

    def _add(self, piece: bytes) -> None:
        if not self._is_too_long:
            self._line += piece
        if len(self._line) > MOST_BYTES:
            self._line = bytearray()
            self._is_too_long = True
            self._report({"type": "session_started", "warning": TOO_LONG})

    def _parse(self, line: bytearray) -> None:
        value: Any = []
        with suppress(ValueError, RecursionError):
            value = json.loads(line.decode("utf-8-sig", errors="replace"))
        for message in value if isinstance(value, list) else [value]:
            self._take(message)


@dataclass
class _Session:
    cwd: str
    prompts: set[str] = field(default_factory=set)  # The ids of those with no response yet.
    requests: set[str] = field(default_factory=set)
    is_in_a_turn: bool = False
    is_cancelled: bool = False


class Conversation:
    """Each side numbers its own calls, so an id means something only with its direction."""

    def __init__(self, report: Callable[[Fields], None]) -> None:
        self._report = report
        self._lock = threading.Lock()
        self._sessions: dict[str, _Session] = {}
        self._editors_calls: dict[str, tuple[str, str, str]] = {}  # Its method, session and folder.
        self._agents_calls: dict[str, str] = {}  # The session that asks.
        self._latest = ""
        self.has_reported = False

    def from_the_editor(self, message: object) -> None:
        method, call, session = _parts(message)
        with self._lock:
            if not method:
                self._close_request(call)
            elif method in _OPENING:
                opening = method, session, text(message, "params", "cwd")
                remember(self._editors_calls, call, opening, MOST_OPEN)
            elif method == "session/prompt" and session:
                remember(self._editors_calls, call, (method, session, ""), MOST_OPEN)
                self._begin_turn(session, "prompted")
                self._session(session).prompts.add(call)
            elif method == "session/cancel" and session in self._sessions:
                self._sessions[session].is_cancelled = True
            elif method in ("session/close", "session/delete") and session in self._sessions:
                self._tell(session, type="session_ended", quit=True)
                del self._sessions[session]

    def from_the_agent(self, message: object) -> None:
        method, call, session = _parts(message)
        update = pick(message, "params", "update")
        with self._lock:
            if not method and call in self._editors_calls:
                self._take_response(message, call, *self._editors_calls.pop(call))
            elif method in _ASKING:
                is_a_plan = text(message, "params", "toolCall", "kind") == "switch_mode"
                kind = "plan" if is_a_plan else _ASKING[method]
                self._open_request(call, session or self._latest or "unnamed", kind)
            elif method == "$/cancel_request":
                self._close_request(json.dumps(pick(message, "params", "requestId")))
            elif session and text(update, "sessionUpdate") == "state_update":
                self._take_state(session, text(update, "state"), text(update, "stopReason"))

    def end(self, cause: str) -> None:
        """`cause` is given if the agent has died by itself."""
        with self._lock:
            for session, known in self._sessions.items():
                if cause and known.is_in_a_turn:
                    self._end_turn(session, "error", cause)
                self._tell(session, type="session_ended")

    def _take_response(
        self, message: object, call: str, method: str, session: str, cwd: str
    ) -> None:
        has_failed = pick(message, "error") is not None
        if method in _OPENING:
            session = text(message, "result", "sessionId") or session
            if session and not has_failed:
                self._session(session).cwd = cwd
                self._tell(session, type="session_started")
        elif known := self._sessions.get(session):
            known.prompts.discard(call)
            # In version 2 the response only says that the prompt was taken.
            reason = "error" if has_failed else text(message, "result", "stopReason")
            if reason and not known.prompts:
                code = text(message, "error", "code")
                cause = "authentication" if code == _NEEDS_A_LOGIN else cause_of_status(code)
                self._end_turn(session, reason, cause)

    def _take_state(self, session: str, state: str, reason: str) -> None:
        known = self._session(session)
        if state == "requires_action" and not known.requests:
            self._tell(session, type="request_hinted", kind="question", certain=True)
        elif state == "running" and not known.is_in_a_turn:
            self._begin_turn(session, "resumed")
        elif state == "running":
            self._tell(session, type="request_closed", certain=not known.requests)
        elif state == "idle":
            self._end_turn(session, reason, "")

    def _begin_turn(self, session: str, event: str) -> None:
        known = self._session(session)
        self._latest = session
        known.is_cancelled = False
        if not known.is_in_a_turn:  # A queued prompt answers no request.
            known.is_in_a_turn = True
            self._tell(session, type=event)

    def _end_turn(self, session: str, reason: str, cause: str) -> None:
        known = self._session(session)
        if not known.is_in_a_turn:
            return
        known.is_in_a_turn = False
        for call in list(known.requests):
            self._close_request(call)
        if reason == "cancelled" or known.is_cancelled:
            self._tell(session, type="interrupted", certain=True)
        elif reason in ("error", "refusal"):
            self._tell(session, type="turn_ended", kind="failed", cause=cause)
        else:
            self._tell(session, type="turn_ended", kind="finished")

    def _open_request(self, call: str, session: str, kind: str) -> None:
        if len(self._agents_calls) < MOST_OPEN:
            self._agents_calls[call] = session
            self._session(session).requests.add(call)
            self._tell(session, type="request_opened", kind=kind, key=f"call {call}")

    def _close_request(self, call: str) -> None:
        session = self._agents_calls.pop(call, "")
        if known := self._sessions.get(session):
            known.requests.discard(call)
            is_the_last = not known.requests
            self._tell(session, type="request_closed", key=f"call {call}", certain=is_the_last)

    def _session(self, session: str) -> _Session:
        if session not in self._sessions:
            remember(self._sessions, session, _Session(cwd=""), MOST_OPEN)
        return self._sessions[session]

    def _tell(self, session: str, **event: object) -> None:
        self.has_reported = True
        cwd = self._session(session).cwd
        self._report(event | {"session": session} | ({"cwd": cwd} if cwd else {}))


def _parts(message: object) -> tuple[str, str, str]:
    """Its method, its id and its session."""
    call = json.dumps(pick(message, "id"))[:256]
    return text(message, "method"), call, text(message, "params", "sessionId")[:256]
