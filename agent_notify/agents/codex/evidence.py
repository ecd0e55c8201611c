"""Codex's transcript says who reviews a request, whether a plan awaits, and how a turn ended.
Its child processes show the moment that a command is approved."""

import glob
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from agent_notify.agents.evidence import records_backwards
from agent_notify.agents.payload import pick, text
from agent_notify.model import Event
from agent_notify.session import Session
from agent_notify.store import processes

LAST_RETRY = 30.0  # Longer than any pause between Codex's retries.
YIELD = 10.0  # An approved command that runs longer than this never gets its PostToolUse.
_MILESTONES = (b'"task_started"', b'"task_complete"', b'"turn_aborted"')
_CAUSES = {
    "usage_limit_exceeded": "usage limit",
    "context_window_exceeded": "context full",
    "internal_server_error": "server error",
    "server_overloaded": "server error",
    "unauthorized": "authentication",
    "401": "authentication",
    "403": "authentication",
    "429": "rate limit",
}


@dataclass
class Milestone:
    """The transcript's last word on a turn."""

    type: str
    turn: str
    error: object


def refine(session: Session, event: Event) -> list[Event]:
    if event.type in ("start", "prompt", "ask", "finish"):
        event = replace(event, headless=_is_headless(session))
    if event.type == "ask":
        return _request(session, event)
    if event.type == "finish" and not event.headless and _has_plan(session, event.turn):
        plan = replace(event, type="ask", kind="plan", id=f"{event.turn}:plan", key="plan")
        return [replace(event, type="settle"), replace(plan, lasting=True), event]
    if event.type == "call" and session.wait and not session.wait.blocked:
        last = _milestone(session)
        is_late = last and (last.type, last.turn) == ("task_complete", event.turn)
        return [] if is_late else [event]
    if event.type == "end":
        # `codex exec` exits at once, and may kill the hook that would have told of the failure.
        return [*_failure(session, event.at, patience=0), event]
    return [event]


def observe(session: Session, now: float) -> list[Event]:
    if session.stumbled:
        return _failure(session, now, patience=LAST_RETRY)
    wait = session.wait
    if wait and wait.blocked:
        return list(_approved(session, now))
    if not wait or wait.kind != "finished" or wait.token:
        return []
    last = _milestone(session)
    if last and last.type == "task_started":
        # The same turn: another hook has blocked its Stop. A new one: a goal goes on.
        return [Event("busy" if last.turn in ("", wait.turn) else "resume", now, turn=last.turn)]
    return []


def _request(session: Session, event: Event) -> list[Event]:
    context = _context(session)
    if event.kind == "approval":
        if text(context, "approvals_reviewer") == "auto_review":
            return [replace(event, excuse="auto_reviewed")]
        return [Event("settle", event.at - YIELD, actor=event.actor), event]
    if context and not event.lasting and text(context, "collaboration_mode", "mode") != "plan":
        return [replace(event, excuse="not_asked")]
    return [event]


def _approved(session: Session, now: float) -> Iterator[Event]:
    """A command that began before its request is not approved by running: it wants the network."""
    keys = {call: key for key in session.requests for call in session.calls.get(key, [])}
    for child in processes.children(session.pid) if keys and session.born else ():
        with suppress(psutil.Error):
            process = psutil.Process(child)
            key = keys.get(call := process.environ().get("CODEX_TOOL_CALL_ID", ""))
            if (
                key
                and (request := session.requests.get(key))
                and processes.age(child) < now - request.at
            ):
                yield Event("answer", now, actor=request.actor, key=key, call=call)


def _failure(session: Session, now: float, patience: float) -> list[Event]:
    """No hook says that the retries are over. Without a transcript, silence has to."""
    if session.began is None and not session.stumbled:
        return []
    failed = Event("finish", now, turn=session.turn, kind="failed")
    last = _milestone(session)
    if not last:
        return [failed] if session.stumbled and now - session.stumbled >= patience else []
    if last.turn not in ("", session.turn) or last.type == "task_started":
        # A headless run that exits in mid-turn, just after a failed request, has failed.
        return [failed] if session.stumbled and session.headless and not patience else []
    if last.type == "task_complete" and last.error:
        return [replace(failed, cause=_cause(pick(last.error, "codex_error_info")))]
    return [Event("recover", now, turn=session.turn)]


def _cause(info: object) -> str:
    if isinstance(info, dict):
        status = text(next(iter(info.values()), None), "http_status_code")
        return _CAUSES.get(status) or ("server error" if status.startswith("5") else "connection")
    return _CAUSES.get(text(info), "")


def _milestone(session: Session) -> Milestone | None:
    for record in records_backwards(_transcript(session), *_MILESTONES):
        payload = pick(record, "payload")
        if f'"{text(payload, "type")}"'.encode() in _MILESTONES:
            return Milestone(
                text(payload, "type"), text(payload, "turn_id"), pick(payload, "error")
            )
    return None


def _context(session: Session) -> object:
    records = records_backwards(_transcript(session), b'"turn_context"')
    contexts = (record for record in records if text(record, "type") == "turn_context")
    return pick(next(contexts, None), "payload")


def _has_plan(session: Session, turn: str) -> bool:
    for record in records_backwards(_transcript(session), b'"Plan"', *_MILESTONES):
        payload = pick(record, "payload")
        if text(payload, "turn_id") not in ("", turn) or text(payload, "type") == "task_started":
            break
        if text(payload, "item", "type") == "Plan":
            return True
    return False


def _is_headless(session: Session) -> bool:
    # The transcript names the client that began it, but the other may have resumed it.
    if session.subcommand in ("exec", "e", "resume"):
        return session.subcommand != "resume"
    try:
        with Path(_transcript(session)).open("rb") as file:
            first = json.loads(file.readline(1024 * 1024))
    except (OSError, ValueError):
        return session.headless
    return text(first, "payload", "originator") == "codex_exec"


def _transcript(session: Session) -> str:
    """Paths are never stored, so a worker that takes over a session has to look for it."""
    if not session.transcript:
        home = os.environ.get("CODEX_HOME") or Path.home() / ".codex"
        found = Path(home).glob(f"sessions/*/*/*/rollout-*-{glob.escape(session.id)}.jsonl")
        session.transcript = str(next(found, os.devnull))
    return session.transcript
