"""The sessions that a person would call open, in the order that they need attention."""

import time

from agent_notify.session import Session
from agent_notify.store import processes
from agent_notify.store.history import DAY, History


def live(history: History) -> list[Session]:
    """Blocked first, the longest wait first; then finished or failed; then working; then idle."""
    found = still_open(history.unended_sessions(), time.time())
    shown = [each for each in found if each.wait or not each.helper_role]
    return sorted(shown, key=lambda session: (_rank(session), since(session)))


def still_open(sessions: list[Session], now: float) -> list[Session]:
    """After a day's silence, a process vouches only for its latest session and its blocked ones."""
    latest = {each.pid: each for each in sorted(sessions, key=lambda each: each.updated)}

    def is_open(session: Session) -> bool:
        is_vouched_for = latest[session.pid] is session or _rank(session) == 0
        return now - session.updated < DAY or (bool(session.born) and is_vouched_for)

    return [each for each in sessions if is_open(each) and processes.alive(each)]


def since(session: Session) -> float:
    """When it entered its present state."""
    return session.wait.since if session.wait else session.began or session.updated


def _rank(session: Session) -> int:
    if session.wait:
        return 0 if session.wait.blocked else 1
    return 2 if session.state == "working" else 3
