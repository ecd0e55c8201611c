"""Deals with what no event reports: changed settings, a step of the clock, markers and old age."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from agent_notify.core.clock import has_passed
from agent_notify.core.session import Session
from agent_notify.spool import markers
from agent_notify.spool.records import Spool
from agent_notify.store.history import History
from agent_notify.system import processes
from agent_notify.worker import logins, sessions
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.scheduler import Scheduler
from agent_notify.worker.tracker import Tracker
from agent_notify.worker.watchlist import markers_for

FIRST_PRUNE_AFTER = 1.5  # The alert that the worker was started for goes first.
PRUNE_EVERY = 3600.0
ABANDONED_AFTER = 600.0
MARKER_STAYS = 5.0  # A marker stays this long after the last session, of any login, needed it.


@dataclass
class Upkeep:
    _history: History
    _preferences: Preferences
    _scheduler: Scheduler
    _tracker: Tracker
    _spool: Spool
    _listening_logins: Callable[[], set[str]]

    def __post_init__(self) -> None:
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
        self._next_prune = min(self._next_prune or now + FIRST_PRUNE_AFTER, now + PRUNE_EVERY)
        if now >= self._next_prune:
            self._next_prune = now + PRUNE_EVERY
            self._end_silent_sessions(now)
            self._scheduler.close_orphans()
            self._history.prune(now)
            sweep(self._spool, now)
            logins.prune(self._history.state, self._spool.login, now)
            logins.revive(self._history, self._listening_logins(), but=self._spool.login)

    def _end_removed_agents(self) -> None:
        """The hooks that would have ended their sessions are no longer heard."""
        known = self._tracker.sessions.values()
        removed = [each for each in known if not self._preferences.grant_of(each)]
        self._tracker.end(removed, quit=True)

    def _end_silent_sessions(self, now: float) -> None:
        """Most sessions that are killed, and many scripts, never say that they have ended."""
        unended = [each for each in self._tracker.sessions.values() if not each.ended]
        if not self._spool.is_of_this_host() and logins.has_ended(self._spool):
            self._tracker.end(unended, quit=False)
            return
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


@dataclass
class Markers:
    """Keeps the files that make hooks report frequent events, for as long as those matter."""

    _history: History
    _tracker: Tracker
    _has_new_messages: Callable[[], bool]

    def tick(self, now: float) -> None:
        state = self._history.state
        for name in (markers.TOOL_CALLS, markers.RETRIES, markers.MESSAGES):
            with suppress(OSError):
                if self._tracker.watchlist.needing.get(name):
                    markers.put(state, name)
                elif not has_passed(MARKER_STAYS, os.stat(state / name).st_mtime, time.time()):
                    continue
                elif self._is_needed_elsewhere(name):
                    markers.put(state, name)
                else:
                    os.unlink(state / name)

    def _is_needed_elsewhere(self, name: str) -> bool:
        if name == markers.MESSAGES:
            return self._has_new_messages()
        return any(name in markers_for(session) for session in sessions.live(self._history))
