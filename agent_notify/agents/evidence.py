"""Asks an agent's `evidence` part what its payloads leave out, and has what those parts share.

They read internal formats, which may change. If one fails or hangs, the events stay as they were,
and so the user is told.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import replace

from agent_notify import agents
from agent_notify.agents.parts import Evidence
from agent_notify.core.events import Event
from agent_notify.core.session import Session
from agent_notify.system import faults, processes
from agent_notify.system.threads import Patience

_patience = Patience(2.0)


def refine(session: Session, event: Event) -> list[Event]:
    return _ask(session, lambda evidence, own: evidence.refine(own, event), otherwise=[event])


def observe(session: Session, now: float) -> list[Event]:
    return _ask(session, lambda evidence, own: evidence.observe(own, now), otherwise=[])


def _ask(
    session: Session, question: Callable[[Evidence, Session], list[Event]], otherwise: list[Event]
) -> list[Event]:
    """The part gets a copy, since its thread may hang, and go on long after it was given up."""
    evidence = agents.named(session.agent, session.neutral).evidence
    if not evidence:
        return otherwise
    own = copy(session)
    with faults.noted(f"The evidence of {session.agent} failed", TimeoutError):
        events = _patience.call(session.key, lambda: question(evidence, own))
        vars(session).update(vars(own))
        return events
    return otherwise


def is_in_doubt(session: Session) -> bool:
    evidence = agents.named(session.agent, session.neutral).evidence
    return bool(evidence and evidence.is_in_doubt(session))


def with_quit(session: Session, ending: Event) -> Event:
    """Some agents report a quit and a lost terminal alike. After a quit, it is still there."""
    if ending.quit or session.headless:
        return ending
    outside = [pid for pid in session.origin.ancestors if pid != session.pid]
    has_terminal = any(map(processes.tty, processes.existing(outside[:3])))
    return replace(ending, quit=ending.certain and has_terminal)


def has_flag(session: Session, *flags: str) -> bool:
    """Whether the agent was started with one of these flags."""
    return any(argument.partition("=")[0] in flags for argument in session.arguments or [])
