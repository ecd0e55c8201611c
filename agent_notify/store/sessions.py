"""The sessions that a person would call open, in the order that they need attention."""

import time
from collections.abc import Iterable

from agent_notify.core.session import Session
from agent_notify.store.history import DAY, History
from agent_notify.system import processes


def live(history: History) -> list[Session]:
    """Blocked ones come first, the longest wait at the top; then unseen, working, and the rest."""
    found = still_open(history.unended_sessions(), time.time())
    found = [each for each in found if is_active(each) or not has_quit(history, each)]
    shown = [each for each in found if each.wait or not each.helper_role]
    return sorted(shown, key=lambda session: (_rank(session), since(session)))


def still_open(sessions: list[Session], now: float) -> list[Session]:
    """After a day with no event, only a living process's latest and blocked sessions are open."""
    latest = {each.pid: each for each in sorted(sessions, key=lambda each: each.updated)}

    def is_open(session: Session) -> bool:
        is_current = latest[session.pid] is session or _rank(session) == 0
        return now - session.updated < DAY or (processes.is_visible(session) and is_current)

    return [each for each in sessions if is_open(each) and processes.is_alive(each)]


def has_quit(history: History, session: Session) -> bool:
    """Whether its terminal has left the shared daemon that it runs in, which no event reports."""
    terminal = history.terminal(session.key)
    if not (terminal.shared and terminal.pids and processes.is_this_host(session.host_id)):
        return False
    return processes.start_time(terminal.pids[0]) != terminal.started[0]


def is_active(session: Session) -> bool:
    """A turn that works or is blocked outlives its terminal."""
    return session.state == "working" or bool(session.wait and session.wait.is_blocked)


def since(session: Session) -> float:
    """When it entered its present state."""
    return session.wait.since if session.wait else session.began or session.updated


def _rank(session: Session) -> int:
    if session.wait and session.is_waiting:
        return 0 if session.wait.is_blocked else 1
    return 2 if session.state == "working" else 3


def blocked_tokens(sessions: Iterable[Session]) -> list[str]:
    """The tokens of their blocked waits that the user has not dismissed."""
    waits = [session.wait for session in sessions]
    return [wait.token for wait in waits if wait and wait.is_blocked and not wait.dismissed]
