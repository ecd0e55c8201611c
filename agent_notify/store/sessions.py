"""The sessions that a person would call open, in the order that they need attention."""

import time

from agent_notify.core.session import Session
from agent_notify.store.history import DAY, History
from agent_notify.system import processes


def live(history: History) -> list[Session]:
    """Blocked first, the longest wait first; then finished or failed; then working; then idle."""
    found = still_open(history.unended_sessions(), time.time())
    shown = [each for each in found if each.wait or not each.helper_role]
    return sorted(shown, key=lambda session: (_rank(session), since(session)))


def still_open(sessions: list[Session], now: float) -> list[Session]:
    """After a day with no event, only a living process's latest and blocked sessions are open."""
    latest = {each.pid: each for each in sorted(sessions, key=lambda each: each.updated)}

    def is_open(session: Session) -> bool:
        is_current = latest[session.pid] is session or _rank(session) == 0
        return now - session.updated < DAY or (bool(session.process_start) and is_current)

    return [each for each in sessions if is_open(each) and processes.is_alive(each)]


def since(session: Session) -> float:
    """When it entered its present state."""
    return session.wait.since if session.wait else session.began or session.updated


def _rank(session: Session) -> int:
    if session.wait:
        return 0 if session.wait.is_blocked else 1
    return 2 if session.state == "working" else 3
