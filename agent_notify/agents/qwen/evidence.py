"""Qwen Code has no hook for an interrupt, and none at all when a headless run fails."""

from dataclasses import replace

from agent_notify.agents import evidence, transcripts
from agent_notify.agents.base import cause_of_status
from agent_notify.core.events import Event
from agent_notify.core.session import Session
from agent_notify.fields import pick, text

API_ERROR = "qwen-code.api_error"


def refine(session: Session, event: Event) -> list[Event]:
    event = replace(event, headless=evidence.has_flag(session, "-p", "--prompt"))
    if event.type == "agent_idle" and session.began and not session.paused:
        # It is dated back, since the failure that it can belong to may be heard of after it.
        return [Event("interrupted", session.updated)]
    if event.wakers and _is_a_tick(session):
        return [Event("resumed", event.at, unprompted=True), event]
    if event.type == "session_ended":
        return [*_failure(session, event), evidence.with_quit(session, event)]
    return [event]


def observe(session: Session, now: float) -> list[Event]:
    """Under an editor no hook follows a denial or a stop. Either ends the turn."""
    if not (session.requests and evidence.has_flag(session, "--acp", "--experimental-acp")):
        return []
    asked_at = max(request.at for request in session.requests.values())
    last = next(transcripts.recent_entries(session.transcript, b'"tool_result"'), None)
    is_cancelled = text(last, "toolCallResult", "status") == "cancelled"
    at = transcripts.time_of(last)
    return (
        [Event("interrupted", max(at, session.updated))] if is_cancelled and at > asked_at else []
    )


def is_in_doubt(session: Session) -> bool:
    """Only the exit of its process shows that a headless run has failed.

    Every turn is watched, since a prompt can also be a bare argument, which no flag marks.
    """
    return bool(session.began and session.process_start)


def _is_a_tick(session: Session) -> bool:
    """No hook begins a scheduled turn. Nor does one begin the retry of a turn that failed."""
    return bool(session.wakers) and session.began is None and session.state != "failed"


def _failure(session: Session, ending: Event) -> list[Event]:
    if ending.certain or not session.began:
        return []
    words = (API_ERROR.encode(), b'"assistant"', b'"user"')
    last = next(transcripts.recent_entries(session.transcript, *words), None)
    error = pick(last, "systemPayload", "uiEvent")
    if text(error, "event.name") != API_ERROR:
        return []
    cause = cause_of_status(text(error, "status_code"))
    return [Event("turn_ended", ending.at, kind="failed", cause=cause)]
