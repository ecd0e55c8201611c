"""Follows up unread messages: a few nudges for their recipient, and then a banner for the user."""

import logging
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass

from agent_notify import agents
from agent_notify.core.clock import is_due
from agent_notify.core.session import Session
from agent_notify.errors import UserError
from agent_notify.inbox import directory, flags
from agent_notify.inbox.store import FILE, Inbox, Unread
from agent_notify.store.history import History
from agent_notify.worker import sessions
from agent_notify.worker.announcer import notice_for
from agent_notify.worker.scheduler import Scheduler

NUDGES = 3
INTERVAL = 15.0
BUSY_PATIENCE = 600.0  # A build can keep a healthy session from its messages for this long.
MOST_WAKES = 10  # These count from when the user last prompted the recipient or a sender.
RETRY = 1.0
ID_PREFIX = "mail:"  # It begins the request id of each notice of unread messages.

UNREAD = "📬 {} has unread messages"
LIMITED = "📬 {} has unread messages, and was woken too often"


@dataclass
class FollowUp:
    """The worker's stage for unread messages. It does nothing until there is an inbox."""

    _history: History
    _scheduler: Scheduler
    _login: str
    _clock: Callable[[], float]
    _inbox: Inbox | None = None

    def tick(self, now: float) -> float | None:
        """No fault in the inbox may stop the worker's other alerts."""
        state = self._history.state
        if not (self._inbox or (state / FILE).exists()):
            return None
        try:
            inbox = self._inbox = self._inbox or Inbox(state, patience=0.05)
            times = [self._follow(inbox, unread, now) for unread in inbox.to_follow_up()]
            return min(filter(None, times), default=None)
        except (UserError, sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
                return now + RETRY
            logging.exception("The inbox cannot be used")
            self._inbox = None
            return None

    def withdraw(self, session_key: str) -> None:
        """That session has read its messages."""
        for notice in self._history.notices_of(session_key, ID_PREFIX):
            self._scheduler.close(notice.token, "read")

    def _session(self, key: str) -> Session | None:
        session = self._history.session(key)
        if session and sessions.has_quit(self._history, session):
            session.ended = True
        return session

    def _tell(self, session: Session, title: str, request_id: str) -> None:
        notice = notice_for(session, "attention", self._clock(), request_id)
        notice.title = title
        with self._history.transaction():
            if self._history.is_new(session.key, request_id, notice.at):
                self._scheduler.add(notice, notice.at)

    def _follow(self, inbox: Inbox, unread: Unread, now: float) -> float | None:
        session = self._session(unread.recipient)
        for noted in inbox.noted_sessions(unread.recipient):
            session = directory.merged(session, noted)
        if not session or session.login != self._login:
            return None
        state = directory.state(session)
        is_busy = state not in ("idle", "finished", "failed", "offline")
        if is_busy and now < unread.since + BUSY_PATIENCE:
            return unread.since + BUSY_PATIENCE
        if not is_due(unread.nudged_at + INTERVAL, now, INTERVAL):
            return unread.nudged_at + INTERVAL
        wakes = state != "offline" and _can_wake(inbox, session)
        if is_busy or unread.nudges >= NUDGES:
            title = UNREAD
        elif wakes and _wakes_since_a_prompt(inbox, session.key) >= MOST_WAKES:
            title = LIMITED
        else:
            _nudge(inbox, session, now, wakes)
            return now + INTERVAL
        inbox.flags(session.key).put(flags.TOLD, self._login)
        request_id = f"{ID_PREFIX}{unread.since}"
        self._tell(session, title.format(agents.label(session.agent)), request_id)
        inbox.end_follow_up(unread)
        return None


def _can_wake(inbox: Inbox, session: Session) -> bool:
    """Only a session that setup's own hooks have shown to be interactive is woken."""
    return (
        session.installed
        and directory.has_inbox(inbox, session.agent, True)
        and not session.headless
    )


def _wakes_since_a_prompt(inbox: Inbox, key: str) -> int:
    involved = {key, *inbox.unread_senders(key)}
    return inbox.wakes_since(key, max(inbox.flags(each).prompted_at() for each in involved))


def _nudge(inbox: Inbox, session: Session, now: float, wakes: bool) -> None:
    with inbox.transaction():
        if not inbox.count_nudge(session.key, now, wakes):
            return
        inbox.refresh(session.key, flags.NEW)
        if wakes and (waker := agents.named(session.agent).waker):
            waker.wake(session, flags.nudge(inbox.pending(session.key)))
        elif wakes:
            inbox.refresh(session.key, flags.WAKE)
