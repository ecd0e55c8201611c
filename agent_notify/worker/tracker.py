"""Follows each session of this login, through its events and the evidence beside them."""

import logging
import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Literal

from agent_notify import agents
from agent_notify.agents import evidence
from agent_notify.core import waits
from agent_notify.core.events import Event, Origin
from agent_notify.core.session import Request, Session
from agent_notify.spool.records import Spool
from agent_notify.store.history import KEPT_FOR, History
from agent_notify.system import processes
from agent_notify.worker.announcer import Announcer
from agent_notify.worker.describe import describe, is_from_an_earlier_process
from agent_notify.worker.log import Log
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.twins import Twins
from agent_notify.worker.watchlist import KEPT_AFTER_END, Watchlist, forgotten_at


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
        self._last_tick = clock()
        # The last worker may have been killed between a headless run's end and its finish.
        known = history.unended_sessions() + history.sessions_ended_since(clock() - KEPT_AFTER_END)
        self.sessions = {each.key: each for each in known if each.login == login}
        self.watchlist, self._twins = Watchlist(), Twins(history, login)
        for session in self.sessions.values():
            self._index(session)

    def take(self, event: Event, origin: Origin, installed: bool) -> Session | None:
        """Call this in a transaction. It returns the session, unless the event is dropped."""
        if not self._preferences.grant(event.agent, installed):
            label = agents.label(event.agent)
            self._log.problem_hourly(f"An event from {label} was dropped: it is not set up.")
            return None
        now = self._clock()
        if not now - KEPT_FOR < event.at <= now:
            event.at = now
        fresh = Session(event.agent, event.session)
        session = self._own(fresh.key) or self._history.session(fresh.key) or fresh
        if event.type == "session_ended" and is_from_an_earlier_process(session, event, origin):
            return None
        self.sessions[session.key] = session
        waits.rewind(session, now)
        session.login, session.installed = self._login, installed
        describe(session, event, origin, self.watchlist.by_pid, self._preferences, self._log)
        self._twins.number(session)
        self._apply(session, evidence.refine(session, event))
        if event.lead and (lead := self._lead_of(event)):
            self._apply(lead, [replace(event, session=lead.id, headless=False, title="")])
        return session

    def mirror(self, session: Session, events: list[Event]) -> None:
        """Take in what another machine reports of its session. Call this in a transaction."""
        self.sessions[session.key] = session
        # Its reports are already in order, so no earlier one may void a later one.
        session.login, session.marks = self._login, {}
        self._twins.number(session)
        self._apply(session, events)

    def tick(self, now: float) -> float | None:
        """Announce the waits whose hold is over, and look for what no hook reports."""
        if now < self._last_tick:  # The clock has stepped back.
            self.watchlist = Watchlist()
            for session in self.sessions.values():
                waits.rewind(session, now)
                self._index(session)
        self._last_tick = now
        for key in self.watchlist.due(now):
            try:
                self._look_at(key, now)
            except sqlite3.Error:
                raise
            except Exception:
                logging.exception("A session cannot be followed")
                self._forget(key)
                self._history.set_aside_session(key)
        return self.watchlist.next_due()

    def end(self, sessions: Iterable[Session], quit: bool) -> None:
        """End sessions that will never say so themselves. A quit also withdraws a finish."""
        for session in list(sessions):
            at = self._clock() if quit else session.updated
            with self._history.transaction():
                if self._own(session.key):
                    self._apply(session, [Event("session_ended", at, quit=quit)])

    def attend(self, key: str, wait_id: str, how: Literal["visited", "dismissed"]) -> None:
        """The user has gone to a wait, or dismissed it."""
        with self._history.transaction():
            if session := self._own(key):
                self._apply(session, [Event(how, self._clock(), key=wait_id)])
            elif session := self._history.session(key):  # Its banner was moved to this login.
                spool = Spool(self._history.state, session.login)
                spool.put({"query": {"name": how, "fields": {key: wait_id}}, "origin": {}})
                spool.wake_or_start()

    def close_request(self, key: str, request_key: str, request: Request) -> None:
        """Close that very request, and no later one that has its key."""
        with self._history.transaction():
            session = self._own(key)
            if session and session.requests.get(request_key) is request:
                self._apply(session, [Event("request_closed", request.at, key=request_key)])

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
        """A session can be resumed in another login, whose worker then has charge of it."""
        stored = self._history.session(key)
        if stored and stored.login != self._login:
            self._forget(key)
            return None
        return self.sessions.setdefault(key, stored) if stored else self.sessions.get(key)

    def _forget(self, key: str) -> None:
        self.sessions.pop(key, None)
        self.watchlist.remove(key)
        self._twins.release(key)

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
        self.watchlist.update(session)

    def _look_at(self, key: str, now: float) -> None:
        if not (session := self.sessions.get(key)):
            return
        is_held = session.wait and not session.wait.token
        if is_held and not _is_due(session, now):
            return
        if session.ended and not is_held:
            if forgotten_at(session) <= now:
                self._forget(key)
            return
        events = evidence.observe(session, now)
        if not session.ended and not processes.is_alive(session):
            events = evidence.refine(session, Event("session_ended", now))
        if not (events or is_held):
            return
        with self._history.transaction():
            if self._own(key):
                for event in events:
                    self._announcer.apply(session, event)
                if session.wait and _is_due(session, now):
                    self._announcer.announce(session, session.wait)
                self._save(session)


def _is_due(session: Session, now: float) -> bool:
    return bool(session.wait and not session.wait.token and session.wait.due <= now)
