"""The sessions that a person would call open, in the order that they need attention."""

import time

from agent_notify.store import processes
from agent_notify.store.history import History
from agent_notify.waits import Session


def live(history: History) -> list[Session]:
    """Blocked first, the longest wait first; then finished or failed; then working; then idle."""
    found = history.live_sessions(time.time())
    shown = [each for each in found if (each.wait or not each.nested) and processes.alive(each)]
    return sorted(shown, key=lambda session: (_rank(session), since(session)))


def since(session: Session) -> float:
    """When it entered its present state."""
    return session.wait.since if session.wait else session.began or session.updated


def _rank(session: Session) -> int:
    if session.wait:
        return 0 if session.wait.blocked else 1
    return 2 if session.state == "working" else 3
