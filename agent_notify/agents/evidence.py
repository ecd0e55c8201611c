"""Asks an agent's `evidence` part what its payloads leave out.

That part reads internal formats, which may change. If it fails or hangs, the events stay as they
were, and so the user is told.
"""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from agent_notify import agents
from agent_notify.core.events import Event
from agent_notify.core.session import Session
from agent_notify.system.patience import Patience

if TYPE_CHECKING:
    from agent_notify.agents.parts import Evidence

_patience = Patience(2.0)


def refine(session: Session, event: Event) -> list[Event]:
    return _ask(session, lambda evidence: evidence.refine(session, event), otherwise=[event])


def observe(session: Session, now: float) -> list[Event]:
    return _ask(session, lambda evidence: evidence.observe(session, now), otherwise=[])


def _ask(
    session: Session, question: Callable[["Evidence"], list[Event]], otherwise: list[Event]
) -> list[Event]:
    try:
        evidence = agents.named(session.agent, session.neutral).evidence
        return _patience.call(session.key, lambda: question(evidence)) if evidence else otherwise
    except TimeoutError:
        return otherwise
    except Exception:
        logging.exception("Evidence of %s", session.agent)
        return otherwise


def is_in_doubt(session: Session) -> bool:
    evidence = agents.named(session.agent, session.neutral).evidence
    return bool(evidence and evidence.is_in_doubt(session))
