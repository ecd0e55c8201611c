"""A headless run of Cursor reports no turn, only how its session ended."""

from dataclasses import replace

from agent_notify.agents import evidence
from agent_notify.core.events import Event
from agent_notify.core.session import Session

_KINDS = {"completed": "finished", "error": "failed"}


def refine(session: Session, event: Event) -> list[Event]:
    is_headless = session.headless or evidence.has_flag(session, "-p", "--print")
    event = replace(event, headless=is_headless)
    kind = _KINDS.get(event.reason) if event.type == "session_ended" else None
    if kind and is_headless and not session.wait:
        return [Event("turn_ended", event.at, kind=kind, headless=True), event]
    return [event]


def observe(session: Session, now: float) -> list[Event]:
    return []


def is_in_doubt(session: Session) -> bool:
    return False
