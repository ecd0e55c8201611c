"""Gemini CLI has no hook for a failure or an interrupt, and its transcript tells of both.
Its child processes show the moment that a command is approved."""

import re
from dataclasses import replace

from agent_notify.agents import evidence, transcripts
from agent_notify.agents.base import cause_of_status
from agent_notify.agents.gemini.events import SHELL, command_key
from agent_notify.core.events import Event
from agent_notify.core.session import Session
from agent_notify.fields import items, text
from agent_notify.system import processes

CANCELLED = "Request cancelled."
UNDER_AN_EDITOR = (
    "Under an editor, Gemini CLI reports only its finishes. To be told of approvals and failures "
    "too, have the editor run `agent-notify wrap -- gemini --acp`."
)


def refine(session: Session, event: Event) -> list[Event]:
    event = replace(event, headless=evidence.has_flag(session, "-p", "--prompt"))
    is_under_an_editor = evidence.has_flag(session, "--acp", "--experimental-acp")
    if event.type == "prompted" and is_under_an_editor and not _is_wrapped(session):
        return [replace(event, warning=UNDER_AN_EDITOR)]
    if event.type in ("session_started", "prompted") and not is_under_an_editor:
        _note_a_prompt_on_stdin(session)
    if event.type == "turn_ended":
        return [_with_failure(session, event)]
    if event.type != "session_ended":
        return [event]
    # A headless run that fails just exits.
    asks_nobody = session.failures_unreported and not session.has_asked
    is_headless = session.headless or event.headless or asks_nobody
    has_failed = is_headless and session.began and event.certain and not _cancel(session)
    failure = [Event("turn_ended", event.at, kind="failed", headless=True)] if has_failed else []
    return [*failure, event if is_headless else evidence.with_quit(session, event)]


def observe(session: Session, now: float) -> list[Event]:
    return _cancel(session) or _approved(session, now)


def is_in_doubt(session: Session) -> bool:
    return bool(session.began and session.transcript)


def _is_wrapped(session: Session) -> bool:
    ancestors = processes.existing(session.origin.ancestors)
    return any("wrap" in processes.arguments(each)[:3] for each in ancestors)


def _note_a_prompt_on_stdin(session: Session) -> None:
    """No flag marks such a run. It is a guess, so it never puts a request in doubt."""
    for process in processes.existing([session.pid] if session.arguments is not None else []):
        session.failures_unreported = not processes.reads_a_terminal(process)


def _with_failure(session: Session, finish: Event) -> Event:
    for entry in transcripts.entries_backwards(session.transcript, b'"type"'):
        if text(entry, "type") in ("user", "gemini"):
            break
        if text(entry, "type") == "error" and transcripts.time_of(entry) >= session.turn_changed:
            status = re.search(r"\b[45]\d\d\b", text(entry, "content"))
            cause = cause_of_status(status[0]) if status else ""
            return replace(finish, kind="failed", cause=cause)
    return finish


def _cancel(session: Session) -> list[Event]:
    if not session.began:
        return []
    for entry in transcripts.recent_entries(session.transcript, CANCELLED.encode()):
        if (text(entry, "type"), text(entry, "content")) == ("info", CANCELLED):
            at = transcripts.time_of(entry)
            is_of_this_turn = at >= session.turn_changed
            return [Event("interrupted", max(at, session.updated))] if is_of_this_turn else []
    return []


def _approved(session: Session, now: float) -> list[Event]:
    """No call runs until all of its batch are answered, so one running command closes them all."""
    if not (session.requests and session.process_start):
        return []
    waited = now - max(request.at for request in session.requests.values())
    new = [pid for pid in processes.children(session.pid) if processes.age(pid) < waited]
    scripts = [" ".join(processes.arguments(child)) for child in processes.existing(new)]
    if not scripts:
        return []
    latest = next(transcripts.recent_entries(session.transcript, b'"toolCalls"'), None)
    calls = [call for call in items(latest, "toolCalls") if text(call, "name") == SHELL]
    asked = [text(call, "args", "command") for call in calls]
    asked = [command.strip() for command in asked if command_key(command) in session.requests]
    is_running = any(command in script for command in asked for script in scripts)
    return [Event("actor_done", now)] if is_running else []
