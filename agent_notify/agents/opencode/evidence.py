"""The plugin sees nearly everything. Only V2's server cannot tell that its client is `run`."""

from dataclasses import replace

from agent_notify.core.events import Event
from agent_notify.core.session import Session

REFUSAL = 5.0  # `opencode run` refuses a request by itself, well within this time.


def refine(session: Session, event: Event) -> list[Event]:
    is_run = (session.arguments or [])[:1] == ["run"]
    return [replace(event, headless=event.headless or is_run)]


def observe(session: Session, now: float) -> list[Event]:
    """The plugin reports every answer, so a request that stays open is being put to somebody."""
    is_asked = any(now - request.at >= REFUSAL for request in session.doubted_requests)
    return [Event("request_hinted", now, certain=True)] if is_asked else []


def is_in_doubt(session: Session) -> bool:
    return False
