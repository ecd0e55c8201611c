"""Keeps the marker files that make hooks report frequent events, for as long as those matter."""

import os
import time
from contextlib import suppress

from agent_notify.inbox import flags
from agent_notify.spool import markers
from agent_notify.store import sessions
from agent_notify.store.history import History
from agent_notify.worker.tracker import Tracker
from agent_notify.worker.watchlist import markers_for

KEPT_FOR = 5.0  # A marker stays this long after the last session, of any login, needed it.


class Markers:
    def __init__(self, history: History, tracker: Tracker) -> None:
        self._history, self._tracker = history, tracker

    def tick(self, now: float) -> None:
        state = self._history.state
        for name in (markers.TOOL_CALLS, markers.RETRIES, markers.MESSAGES):
            with suppress(OSError):
                if self._tracker.watchlist.needing.get(name):
                    markers.put(state, name)
                elif abs(time.time() - os.stat(state / name).st_mtime) <= KEPT_FOR:
                    continue
                elif self._is_needed_elsewhere(name):
                    markers.put(state, name)
                else:
                    os.unlink(state / name)

    def _is_needed_elsewhere(self, name: str) -> bool:
        if name == markers.MESSAGES:
            return flags.is_any_new(str(self._history.state))
        return any(name in markers_for(session) for session in sessions.live(self._history))
