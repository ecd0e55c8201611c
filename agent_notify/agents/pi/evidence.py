"""The extension sees everything, except whether Pi exits because its terminal was lost."""

from agent_notify.agents import evidence
from agent_notify.core.events import Event
from agent_notify.core.session import Session


def refine(session: Session, event: Event) -> list[Event]:
    return [evidence.with_quit(session, event) if event.type == "session_ended" else event]


def observe(session: Session, now: float) -> list[Event]:
    return []


def is_in_doubt(session: Session) -> bool:
    return False
