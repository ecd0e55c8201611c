"""Asks an agent's `evidence` part what its payloads leave out.

That part reads internal formats, which may change. If it fails, the events stay as they were, and
so the user is told.
"""

import logging

from agent_notify import agents
from agent_notify.core.events import Event
from agent_notify.core.session import Session


def refine(session: Session, event: Event) -> list[Event]:
    try:
        evidence = agents.named(session.agent).evidence
        return evidence.refine(session, event) if evidence else [event]
    except Exception:
        logging.exception("Evidence of %s", session.agent)
        return [event]


def observe(session: Session, now: float) -> list[Event]:
    try:
        evidence = agents.named(session.agent).evidence
        return evidence.observe(session, now) if evidence else []
    except Exception:
        logging.exception("Evidence of %s", session.agent)
        return []


def is_in_doubt(session: Session) -> bool:
    evidence = agents.named(session.agent).evidence
    return bool(evidence and evidence.is_in_doubt(session))
