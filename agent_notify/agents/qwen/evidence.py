"""Qwen Code has no hook for an interrupt, and none at all when a headless run fails."""

from dataclasses import replace

from agent_notify.agents import causes, process_signs, transcripts
from agent_notify.core.events import Event
from agent_notify.core.session import Session
from agent_notify.fields import pick, text
from agent_notify.system.processes import GONE

API_ERROR = "qwen-code.api_error"


def refine(session: Session, event: Event) -> list[Event]:
    event = replace(event, headless=process_signs.has_flag(session, "-p", "--prompt"))
    if event.type == "agent_idle" and session.began and not session.paused:
        # It is dated back, since the failure that it can belong to may be heard of after it.
        return [Event("interrupted", session.updated)]
    if event.type == "session_ended":
        return [*_failure(session, event), process_signs.with_quit(session, event)]
    return [event]


def observe(session: Session, now: float) -> list[Event]:
    return []


def is_in_doubt(session: Session) -> bool:
    """Only the exit of its process shows that a headless run has failed."""
    return bool(session.began and (session.headless or session.process_start == GONE))


def _failure(session: Session, ending: Event) -> list[Event]:
    if ending.certain or not session.began:
        return []
    words = (API_ERROR.encode(), b'"assistant"', b'"user"')
    last = next(transcripts.recent_entries(session.transcript, *words), None)
    error = pick(last, "systemPayload", "uiEvent")
    if text(error, "event.name") != API_ERROR:
        return []
    cause = causes.of_status(text(error, "status_code"))
    return [Event("turn_ended", ending.at, kind="failed", cause=cause)]
