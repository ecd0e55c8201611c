"""The sessions that a person would call open, and the one that a person or an agent means."""

import os
import re
import time
from collections.abc import Callable, Iterable

from agent_notify import agents, config
from agent_notify.core.session import Session
from agent_notify.errors import UserError
from agent_notify.spool.lean_json import digest
from agent_notify.store.history import DAY, History
from agent_notify.system import processes


def live(history: History) -> list[Session]:
    """Blocked ones come first, the longest wait at the top; then unseen, working, and the rest."""
    found = still_open(history.unended_sessions(), time.time())
    found = [each for each in found if is_active(each) or not has_quit(history, each)]
    shown = [each for each in found if each.wait or not each.helper_role]
    snoozes = history.snoozes(time.time())
    loaded = config.of_state(history.state)
    for each in shown:
        each.is_disabled = not loaded.is_enabled(each.scope)
        covered = (snooze.covers(each.key, each.state) for snooze in snoozes)
        each.is_snoozed = each.is_waiting and any(covered)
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
    if session.is_snoozed or (session.is_disabled and session.wait):
        return 2
    return 3 if session.state == "working" else 4


def blocked_tokens(sessions: Iterable[Session]) -> list[str]:
    """The tokens of their blocked waits that the user has not dismissed."""
    waits = [session.wait for session in sessions]
    return [wait.token for wait in waits if wait and wait.is_blocked and not wait.seen]


class Unclear(UserError):
    """The name does not fit exactly one session."""

    def __init__(self, problem: str, candidates: list[Session]) -> None:
        lines = (f"\n  {each.id}  {each.agent}  {each.name}" for each in candidates)
        super().__init__(problem + "".join(lines))
        self.problem = problem
        self.candidates = candidates


class NotFound(Unclear):
    pass


def named(sessions: Iterable[Session], name: str) -> Session:
    """`name` is any of a session's words, or the start of one, in any letter case."""
    known = list(sessions)
    wanted = name.strip().casefold()
    folder = os.path.basename(os.path.abspath(name)).casefold() if os.path.isdir(name) else None
    # The first test that any session passes decides, so that a closer fit beats a looser one.
    tests: list[Callable[[Session], bool]] = [
        lambda each: name in (each.id, plain_id(each)),
        lambda each: each.given_name.casefold() == wanted,
        lambda each: wanted in _folded(each.agent, each.project) or each.id.startswith(name),
        lambda each: wanted in _words(each),
        lambda each: any(word.startswith(wanted) for word in _words(each)),
        lambda each: folder in _folded(*each.folders),
    ]
    for test in tests if wanted else ():
        found = list(filter(test, known))
        if len(found) == 1:
            return found[0]
        if found:
            raise Unclear(f"{name[:80]!r} fits {len(found)} sessions. Name one of them:", found)
    raise NotFound(f"No session is called {name[:80]!r}.", [])


def _words(session: Session) -> list[str]:
    agent = (session.agent, agents.label(session.agent))
    place = (session.project, session.branch, *session.folders)
    numbered = [f"{word} #{session.number}" for word in (session.project, session.unnumbered_name)]
    return _folded(session.id, session.name, *agent, *place, *numbered)


def plain_id(session: Session) -> str:
    """A word that names the session, and is safe in any command line. A script's id may not be."""
    is_plain = re.fullmatch(r"[A-Za-z0-9][\w.-]{15,}", session.id, re.ASCII)
    return session.id if is_plain else f"id-{digest(session.key)}"


def _folded(*words: str) -> list[str]:
    return [word.casefold() for word in words]
