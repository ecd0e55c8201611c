"""The plugin sees nearly everything. Only V2's server cannot tell that its client is `run`."""

from dataclasses import replace

from agent_notify.model import Event
from agent_notify.session import Session


def refine(session: Session, event: Event) -> list[Event]:
    return [replace(event, headless=event.headless or session.subcommand == "run")]


def observe(session: Session, now: float) -> list[Event]:
    return []
