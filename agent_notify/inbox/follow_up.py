"""Follows up unread messages: a few nudges for their recipient, and then a banner for the user."""

import logging
import sqlite3
from collections.abc import Callable
from pathlib import Path

from agent_notify import agents
from agent_notify.core.session import Session
from agent_notify.errors import UserError
from agent_notify.inbox import directory, flags
from agent_notify.inbox.store import Inbox, Unread

NUDGES = 3
INTERVAL = 15.0
BUSY_PATIENCE = 600.0  # A build can keep a healthy session from its messages for this long.
MOST_WAKES = 10  # These count from when the user last prompted the recipient or a sender.
RETRY = 1.0
ID_PREFIX = "mail:"  # It begins the request id of each notice of unread messages.

UNREAD = "📬 {} has unread messages"
LIMITED = "📬 {} has unread messages, and was woken too often"


class FollowUp:
    def __init__(
        self,
        state: Path,
        login: str,
        hooked: Callable[[str], Session | None],
        tell: Callable[[Session, str, str], None],
    ) -> None:
        """`hooked` gives a session by its key. `tell` takes a session, a title and a request id."""
        self._state, self._login, self._hooked, self._tell = state, login, hooked, tell
        self._inbox: Inbox | None = None

    def tick(self, now: float) -> float | None:
        """Return when to look again. No fault in the inbox may stop the worker's other alerts."""
        try:
            inbox = self._inbox = self._inbox or Inbox(self._state, patience=0.05)
            times = [self._follow(inbox, unread, now) for unread in inbox.to_follow_up()]
            return min(filter(None, times), default=None)
        except (UserError, sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
                return now + RETRY
            logging.exception("The inbox cannot be used")
            self._inbox = None
            return None

    def _follow(self, inbox: Inbox, unread: Unread, now: float) -> float | None:
        session = self._hooked(unread.recipient)
        for noted in inbox.noted_sessions(unread.recipient):
            session = directory.merged(session, noted)
        if not session or session.login != self._login:
            return None
        state = directory.state(session)
        is_busy = state not in ("idle", "finished", "failed", "offline")
        if is_busy and now < unread.since + BUSY_PATIENCE:
            return unread.since + BUSY_PATIENCE
        if unread.nudged_at <= now < unread.nudged_at + INTERVAL:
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
        if wakes and (waker := agents.named(session.agent).wake):
            waker.wake(session, flags.nudge(inbox.pending(session.key)))
        elif wakes:
            inbox.refresh(session.key, flags.WAKE)
