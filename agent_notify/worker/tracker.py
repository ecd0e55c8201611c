"""Follows each session of this login, through its events and the evidence beside them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Literal

from agent_notify import agents
from agent_notify.agents import evidence
from agent_notify.core import waits
from agent_notify.core.events import Event, Origin
from agent_notify.core.session import Session
from agent_notify.store.history import History
from agent_notify.system import processes
from agent_notify.worker.announcer import Announcer
from agent_notify.worker.describe import describe
from agent_notify.worker.log import Log
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.twins import Twins

WATCH_EVERY = 0.5
KEPT_AFTER_END = 600.0  # The finish of a session that has ended can be seen for this long.


class Tracker:
    def __init__(
        self,
        history: History,
        preferences: Preferences,
        announcer: Announcer,
        log: Log,
        login: str,
        clock: Callable[[], float],
    ) -> None:
        self._history, self._preferences, self._announcer = history, preferences, announcer
        self._log, self._login, self._clock = log, login, clock
        # The last worker may have been killed between a headless run's end and its finish.
        known = history.unended_sessions() + history.sessions_ended_since(clock() - KEPT_AFTER_END)
        self.sessions = {each.key: each for each in known if each.login == login}
        self.unseen: dict[str, Session] = {}  # Those with a finish that was told, the newest last.
        self._twins = Twins(history, login)
        for session in self.sessions.values():
            self._index(session)

    def take(self, event: Event, origin: Origin, installed: bool) -> Session | None:
        """Call this in a transaction. It returns the session, unless the agent was removed."""
        if not self._preferences.grant(event.agent, installed):
            label = agents.label(event.agent)
            self._log.problem_hourly(f"An event from {label} was dropped: it is not set up.")
            return None
        now = self._clock()
        event.at = min(now, event.at)
        session = self._session(event)
        waits.rewind(session, now)
        session.login, session.installed = self._login, installed
        describe(session, event, origin, self.sessions.values(), self._preferences)
        self._twins.number(session)
        self._apply(session, evidence.refine(session, event))
        if event.lead and (lead := self._lead_of(event)):
            self._apply(lead, [replace(event, session=lead.id, headless=False, title="")])
        return session

    def tick(self, now: float) -> float | None:
        """Announce the waits whose hold is over, and look for what no hook reports."""
        for session in list(self.sessions.values()):
            if _needs_watching(session):
                self._watch(session, now)
            elif session.ended and not (
                session.is_waiting and now - session.updated < KEPT_AFTER_END
            ):
                del self.sessions[session.key]
                self.unseen.pop(session.key, None)
        watched = filter(_needs_watching, self.sessions.values())
        return min((_next_look(session, now) for session in watched), default=None)

    def end(self, sessions: Iterable[Session], quit: bool) -> None:
        """End sessions that will never say so themselves. A quit also withdraws a finish."""
        for session in sessions:
            at = self._clock() if quit else session.updated
            with self._history.transaction():
                self._apply(session, [Event("session_ended", at, quit=quit)])

    def attend(self, key: str, wait_id: str, how: Literal["visited", "dismissed"]) -> None:
        """The user has gone to a wait, or dismissed it."""
        with self._history.transaction():
            if session := self._own(key):
                self._apply(session, [Event(how, self._clock(), key=wait_id)])

    def rename(self, key: str, name: str) -> str:
        """Return the name that it then has, which may be numbered."""
        with self._history.transaction():
            if not (session := self._own(key)):
                return ""
            session.given_name, session.number = name, 1
            self._twins.number(session)
            self._save(session)
            return session.name

    def _own(self, key: str) -> Session | None:
        stored = self._history.session(key)
        if not stored or stored.login != self._login:
            return None
        return self.sessions.setdefault(key, stored)

    def _session(self, event: Event) -> Session:
        fresh = Session(event.agent, event.session)
        stored = self._history.session(fresh.key) or fresh
        # A session can be resumed in another login, whose worker then knows better.
        if fresh.key not in self.sessions or stored.login != self._login:
            self.sessions[fresh.key] = stored
        return self.sessions[fresh.key]

    def _lead_of(self, event: Event) -> Session | None:
        same_agent = (each for each in self.sessions.values() if each.agent == event.agent)
        return next((each for each in same_agent if each.id.startswith(event.lead)), None)

    def _apply(self, session: Session, events: list[Event]) -> None:
        for event in events:
            self._announcer.apply(session, event)
        self._save(session)

    def _save(self, session: Session) -> None:
        self._history.save_session(session)
        self._index(session)

    def _index(self, session: Session) -> None:
        self._twins.hold(session)
        wait = session.wait
        if wait and wait.token and not (wait.is_blocked or wait.dismissed):
            self.unseen[session.key] = session
        else:
            self.unseen.pop(session.key, None)

    def _watch(self, session: Session, now: float) -> None:
        waits.rewind(session, now)
        if session.wait and not session.wait.token and now < session.wait.due:
            return
        events = evidence.observe(session, now)
        if not session.ended and not processes.is_alive(session):
            events = evidence.refine(session, Event("session_ended", now))
        if events or _is_due(session, now):
            with self._history.transaction():
                for event in events:
                    self._announcer.apply(session, event)
                if session.wait and _is_due(session, now):
                    self._announcer.announce(session, session.wait)
                self._save(session)


def _is_due(session: Session, now: float) -> bool:
    return bool(session.wait and not session.wait.token and session.wait.due <= now)


def _needs_watching(session: Session) -> bool:
    wait = session.wait
    if (wait and not wait.token) or session.retrying_since or session.doubted_requests:
        return True
    return bool(session.requests and session.pid) or evidence.is_in_doubt(session)


def _next_look(session: Session, now: float) -> float:
    wait = session.wait
    return wait.due if wait and not wait.token else now + WATCH_EVERY
