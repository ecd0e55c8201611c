"""Follows each session of this login, through its events and the evidence beside them."""

import logging
import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from agent_notify import agents
from agent_notify.agents import evidence
from agent_notify.core import waits
from agent_notify.core.events import Event, Origin
from agent_notify.core.session import Request, Session
from agent_notify.spool import client
from agent_notify.spool.records import Spool
from agent_notify.store.history import KEPT_FOR, History
from agent_notify.system import processes
from agent_notify.worker.announcer import Announcer
from agent_notify.worker.describe import SessionNumbers, describe, is_from_an_earlier_process
from agent_notify.worker.log import Log
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.watchlist import KEPT_AFTER_END, Watchlist, forgotten_at


@dataclass
class Tracker:
    _history: History
    _preferences: Preferences
    _announcer: Announcer
    _log: Log
    _login: str
    _has_unread_records: Callable[[], object]
    _clock: Callable[[], float]

    def __post_init__(self) -> None:
        self._last_tick = self._clock()
        # The last worker may have been killed between a headless run's end and its finish.
        known = self._history.unended_sessions() + self._history.sessions_ended_since(
            self._clock() - KEPT_AFTER_END
        )
        self.sessions = {each.key: each for each in known if each.login == self._login}
        self.watchlist = Watchlist()
        self._numbers = SessionNumbers(self._history, self._login)
        for session in self.sessions.values():
            self._index(session)

    def take(self, event: Event, origin: Origin, installed: bool) -> Session | None:
        """Return the session, unless the event is dropped.

        What may be slow comes first, so that no other login waits for the history meanwhile.
        """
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
        session.login = self._login
        session.installed = installed
        describe(session, event, origin, self.watchlist.by_pid, self._preferences, self._log)
        events = evidence.refine(session, event)
        with self._history.transaction():
            self._numbers.number(session)
            self._apply(session, events)
            if event.lead and (lead := self._lead_of(event)):
                self._apply(lead, [replace(event, session=lead.id, headless=False, title="")])
        return session

    def mirror(self, session: Session, events: list[Event]) -> None:
        """Take in what another machine reports of its session. Call this in a transaction."""
        self.sessions[session.key] = session
        # Its reports are already in order, so no earlier one may void a later one.
        session.login = self._login
        session.marks = {}
        self._numbers.number(session)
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
                self._announcer.close_orphans()
        return self.watchlist.next_due()

    def end(self, sessions: Iterable[Session], quit: bool) -> None:
        """End sessions that will never say so themselves. A quit also withdraws a finish."""
        for session in list(sessions):
            at = self._clock() if quit else session.updated
            with self._history.transaction():
                if self._own(session.key):
                    self._apply(session, [Event("session_ended", at, quit=quit)])

    def note_arrival(self, key: str, wait_id: str) -> None:
        """The user has gone to a wait. A finish or failure is then seen."""
        self._take_from_the_user(key, Event("arrived", self._clock(), key=wait_id), client.ARRIVED)

    def mark_seen(self, key: str, wait_id: str) -> None:
        self._take_from_the_user(key, Event("seen", self._clock(), key=wait_id), client.SEEN)

    def close_request(self, key: str, request_key: str, request: Request, call: str) -> None:
        """Close that very request, and no later one that has its key.

        Where its `call` is not known, it is taken to be the latest with that key.
        """
        with self._history.transaction():
            session = self._own(key)
            if session and session.requests.get(request_key) is request:
                if request.copies > 1 and not call:
                    call = ["", *session.calls.get(request_key, [])][-1]
                closed = Event("request_closed", request.at, key=request_key, call=call)
                self._apply(session, [closed])

    def add_event(self, key: str, event: Event) -> None:
        """Apply what somebody other than the session's agent has seen it do."""
        with self._history.transaction():
            if session := self._own(key):
                self._apply(session, [event])

    def rename(self, key: str, name: str) -> str:
        """Return the name that it then has, which may be numbered."""
        with self._history.transaction():
            if not (session := self._own(key)):
                return ""
            session.given_name = name
            session.number = 1
            self._numbers.number(session)
            self._save(session)
            return session.name

    def _take_from_the_user(self, key: str, event: Event, query: str) -> None:
        with self._history.transaction():
            if session := self._own(key):
                self._apply(session, [event])
                return
        if session := self._history.session(key):  # Its banner was moved to this login.
            spool = Spool(self._history.state, session.login)
            spool.put({"query": {"name": query, "fields": {key: event.key}}, "origin": {}})
            spool.wake_or_start()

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
        self._numbers.release(key)

    def _lead_of(self, event: Event) -> Session | None:
        same_agent = (each for each in self.sessions.values() if each.agent == event.agent)
        return next((each for each in same_agent if each.id.startswith(event.lead)), None)

    def _apply(self, session: Session, events: list[Event]) -> None:
        for event in events:
            if event.warning:
                self._log.problem_once(event.warning, occasion=session.key)
            self._announcer.apply(session, event)
        self._save(session)

    def _save(self, session: Session) -> None:
        self._history.save_session(session)
        self._index(session)

    def _index(self, session: Session) -> None:
        self._numbers.hold(session)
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
            if self._has_unread_records():  # Its last words may be among them.
                self._index(session)
                return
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
