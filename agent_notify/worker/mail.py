"""Follows up unread mail: a few nudges for its recipient, and then a banner for the user."""

import logging
import sqlite3
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from agent_notify.agents import display_name
from agent_notify.errors import UserError
from agent_notify.inbox import directory, flags
from agent_notify.inbox.store import Inbox
from agent_notify.session import Session

NUDGES = 3
INTERVAL = 15.0
BUSY_PATIENCE = 600.0  # A build can keep a healthy session from its mail for this long.
MOST_WAKES = 10  # Since the user last prompted the recipient or a sender.
RETRY = 1.0

UNREAD = "📬 {} has unread messages"
LIMITED = "📬 {} has unread messages, and was woken too often"


class Chase(NamedTuple):
    """A recipient's unread mail. It ends when that is read, or when the user is told."""

    recipient: str
    since: float
    nudges: int
    nudged_at: float


class Mail:
    def __init__(self, state: Path, desk: str, notify: Callable[[Session, str, str], None]) -> None:
        self._state, self._desk, self._notify = state, desk, notify

    def tick(self, now: float, sessions: Callable[[], list[Session]]) -> float | None:
        """Return when to look again. No fault in the inbox may stop the worker's other alerts."""
        try:
            return self._tick(now, sessions)
        except (UserError, sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
                return now + RETRY
            logging.exception("The inbox cannot be used")
            self.__dict__.pop("_inbox", None)
            return None

    @cached_property
    def _inbox(self) -> Inbox:
        inbox = Inbox(self._state)
        inbox.db.execute("PRAGMA busy_timeout = 50")
        return inbox

    def _tick(self, now: float, sessions: Callable[[], list[Session]]) -> float | None:
        chases = [Chase(*row) for row in self._inbox.db.execute("SELECT * FROM nudges")]
        known = directory.merged(self._inbox, sessions()) if chases else {}
        ours = [(c, s) for c in chases if (s := known.get(c.recipient)) and s.desk == self._desk]
        times = [self._follow(chase, session, now) for chase, session in ours]
        return min(filter(None, times), default=None)

    def _follow(self, chase: Chase, session: Session, now: float) -> float | None:
        state = directory.state(session)
        is_busy = state not in ("idle", "finished", "failed", "offline")
        if is_busy and now < chase.since + BUSY_PATIENCE:
            return chase.since + BUSY_PATIENCE
        if chase.nudged_at <= now < chase.nudged_at + INTERVAL:
            return chase.nudged_at + INTERVAL
        wakes = state != "offline" and self._can_wake(session)
        if is_busy or chase.nudges >= NUDGES:
            self._tell(chase, session, UNREAD)
        elif wakes and self._wakes(session.key) >= MOST_WAKES:
            self._tell(chase, session, LIMITED)
        else:
            self._nudge(session, now, wakes)
            return now + INTERVAL
        return None

    def _can_wake(self, session: Session) -> bool:
        """Only a session that setup's own hooks have shown to be interactive."""
        is_wired = session.installed and directory.has_inbox(self._inbox, session.agent)
        return is_wired and not session.headless

    def _wakes(self, key: str) -> int:
        involved = {key, *self._inbox.unread(key)}
        prompted = max(self._inbox.flags(each).prompted_at() for each in involved)
        query = "SELECT count(*) FROM wakes WHERE recipient = ? AND at > ?"
        return int(self._inbox.db.execute(query, (key, prompted)).fetchone()[0])

    def _nudge(self, session: Session, now: float, wakes: bool) -> None:
        inbox = self._inbox
        with inbox.transaction():
            query = "UPDATE nudges SET count = count + 1, at = ? WHERE recipient = ?"
            if not inbox.db.execute(query, (now, session.key)).rowcount:
                return  # Read this very moment.
            inbox.refresh(session.key, flags.NEW)
            if wakes:
                inbox.db.execute("INSERT INTO wakes VALUES (?, ?)", (session.key, now))
                self._wake(session)

    def _wake(self, session: Session) -> None:
        if session.agent != "codex":
            self._inbox.refresh(session.key, flags.WAKE)  # Claude Code and our plugin watch it.
        elif session.born:
            from agent_notify.agents.codex.wake import wake

            wake(session, flags.nudge(self._inbox.pending(session.key)))

    def _tell(self, chase: Chase, session: Session, title: str) -> None:
        self._notify(session, title.format(display_name(session.agent)), f"mail:{chase.since}")
        query = "DELETE FROM nudges WHERE recipient = ? AND since = ?"
        self._inbox.db.execute(query, (chase.recipient, chase.since))
