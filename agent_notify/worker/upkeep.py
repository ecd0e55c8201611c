"""Deals with what no event reports: changed settings, a step of the clock, and old age."""

import os
import time
from contextlib import suppress

from agent_notify.channels.desktop.backend import TIED
from agent_notify.core.session import Session
from agent_notify.spool.records import Spool
from agent_notify.store import logins, sessions
from agent_notify.store.history import History
from agent_notify.system import processes
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.scheduler import Scheduler
from agent_notify.worker.tracker import Tracker

FIRST_PRUNE_AFTER = 1.5  # The alert that the worker was started for goes first.
PRUNE_EVERY = 3600.0
ABANDONED_AFTER = 600.0


class Upkeep:
    def __init__(
        self,
        history: History,
        preferences: Preferences,
        scheduler: Scheduler,
        tracker: Tracker,
        spool: Spool,
    ) -> None:
        self._history, self._preferences, self._scheduler = history, preferences, scheduler
        self._tracker, self._spool = tracker, spool
        self._clock_offset = time.time() - time.monotonic()
        self._next_prune: float | None = None

    def tick(self, now: float) -> None:
        offset = time.time() - time.monotonic()
        if self._clock_offset - offset > 1:
            self._scheduler.rewind(self._clock_offset - offset)
        self._clock_offset = offset
        if self._preferences.refresh():
            self._end_removed_agents()
            self._history.reconsider(now)
        if self._next_prune is None:
            self._restore_banners(now)
        self._next_prune = min(self._next_prune or now + FIRST_PRUNE_AFTER, now + PRUNE_EVERY)
        if now >= self._next_prune:
            self._next_prune = now + PRUNE_EVERY
            self._end_silent_sessions(now)
            self._history.prune(now)
            sweep(self._spool, now)
            logins.prune(self._history.state, self._spool.login, now)
            logins.revive(self._history, but=self._spool.login)

    def _restore_banners(self, now: float) -> None:
        """Some banners went with the last worker, though their waits are still open."""
        if tokens := sessions.blocked_tokens(self._tracker.sessions.values()):
            self._history.show_again(self._spool.login, tokens, TIED, now)

    def _end_removed_agents(self) -> None:
        """The hooks that would have ended their sessions are no longer heard."""
        known = self._tracker.sessions.values()
        removed = [each for each in known if not self._preferences.grant_of(each)]
        self._tracker.end(removed, quit=True)

    def _end_silent_sessions(self, now: float) -> None:
        """Most sessions that are killed, and many scripts, never say that they have ended."""
        unended = [each for each in self._tracker.sessions.values() if not each.ended]
        still_open = {each.key for each in sessions.still_open(unended, now)}
        silent = [each for each in unended if each.key not in still_open]
        self._tracker.end(filter(self._is_left_to_us, silent), quit=False)

    def _is_left_to_us(self, session: Session) -> bool:
        """The tracker ends a polled session whose process exits, since that may show a failure."""
        return processes.is_alive(session) or not self._tracker.watchlist.is_polled(session.key)


def sweep(spool: Spool, now: float) -> None:
    """Delete the drafts and replies that killed processes left."""
    for entry in os.scandir(spool.records):
        with suppress(OSError):
            if not entry.name.endswith(".json") and now - entry.stat().st_mtime > ABANDONED_AFTER:
                os.unlink(entry)
