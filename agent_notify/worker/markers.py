"""Keeps the marker files that make hooks report frequent events, for as long as those matter."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

from agent_notify.core import waits
from agent_notify.core.session import Session
from agent_notify.spool import markers
from agent_notify.store import sessions
from agent_notify.store.history import History
from agent_notify.worker.tracker import Tracker

KEPT_FOR = 5.0  # A marker stays this long after the last session, of any login, needed it.


class Markers:
    def __init__(self, history: History, tracker: Tracker) -> None:
        self._history, self._tracker = history, tracker

    def tick(self, now: float) -> None:
        self._keep(markers.TOOL_CALLS, _needs_tool_calls)
        self._keep(markers.RETRIES, lambda session: bool(session.retrying_since))

    def _keep(self, name: str, needs_it: Callable[[Session], bool]) -> None:
        state = self._history.state
        with suppress(OSError):
            if any(map(needs_it, self._tracker.sessions.values())):
                markers.put(state, name)
            elif abs(time.time() - os.stat(state / name).st_mtime) > KEPT_FOR:
                if any(map(needs_it, sessions.live(self._history))):
                    markers.put(state, name)
                else:
                    os.unlink(state / name)


def _needs_tool_calls(session: Session) -> bool:
    """The end of a call closes a request, and shows that a finish which is long held was none."""
    wait = session.wait
    is_held_for_long = wait and not wait.token and wait.due > wait.since + waits.RACE
    return bool(session.requests or is_held_for_long)
