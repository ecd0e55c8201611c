"""Which sessions the tracker is to look at, and when. The cost does not grow with their number."""

import heapq
from collections import deque
from itertools import islice

from agent_notify.agents import evidence
from agent_notify.core import waits
from agent_notify.core.clock import is_due
from agent_notify.core.session import Session
from agent_notify.spool import markers

POLL_EVERY = 0.5
# Each poll looks at this many of the sessions that changed last, and as many others in turn.
POLLED_AT_ONCE = 10
KEPT_AFTER_END = 600.0  # The finish of a session that has ended can be seen for this long.


class Watchlist:
    """Its dicts are by session key, with the session that changed last at the end."""

    def __init__(self) -> None:
        self.unseen: dict[str, Session] = {}  # These are those with a finish that was told.
        self.changed: dict[str, Session] = {}  # `WindowSigns` takes these out.
        self.by_pid: dict[int, dict[str, Session]] = {}
        self.needing: dict[str, dict[str, Session]] = {markers.TOOL_CALLS: {}, markers.RETRIES: {}}
        self._pids: dict[str, int] = {}
        self._holds: list[tuple[float, str]] = []  # This and the next are heaps.
        self._ends: list[tuple[float, str]] = []
        self._polled: dict[str, Session] = {}
        self._turns: deque[str] = deque()
        self._next_poll = 0.0

    def update(self, session: Session) -> None:
        self.remove(session.key)
        key = session.key
        wait = session.wait
        self.changed[key] = session
        if wait and not wait.token:
            heapq.heappush(self._holds, (wait.due, key))
        elif wait and not (wait.is_blocked or wait.seen):
            self.unseen[key] = session
        if session.ended:
            heapq.heappush(self._ends, (forgotten_at(session), key))
        elif session.process_start:
            self.by_pid.setdefault(session.pid, {})[key] = session
            self._pids[key] = session.pid
        if _needs_polling(session):
            self._polled[key] = session
        for marker in markers_for(session):
            self.needing[marker][key] = session

    def remove(self, key: str) -> None:
        for sessions in (self.unseen, self._polled, *self.needing.values()):
            sessions.pop(key, None)
        if key in self._pids:
            pid = self._pids.pop(key)
            del self.by_pid[pid][key]
            if not self.by_pid[pid]:
                del self.by_pid[pid]

    def is_polled(self, key: str) -> bool:
        return key in self._polled

    def due(self, now: float) -> list[str]:
        """The keys to look at now. Some may no longer need it."""
        keys = []
        for heap in (self._holds, self._ends):
            while heap and heap[0][0] <= now:
                keys.append(heapq.heappop(heap)[1])
        if is_due(self._next_poll, now, POLL_EVERY):
            self._next_poll = now + POLL_EVERY
            keys += islice(reversed(self._polled), POLLED_AT_ONCE)
            self._turns = self._turns or deque(self._polled)
            keys += (self._turns.popleft() for _ in range(min(POLLED_AT_ONCE, len(self._turns))))
        return list(dict.fromkeys(keys))

    def next_due(self) -> float | None:
        times = [self._holds[0][0]] if self._holds else []
        return min([*times, self._next_poll] if self._polled else times, default=None)


def forgotten_at(session: Session) -> float:
    return session.updated + (KEPT_AFTER_END if session.is_waiting else 0)


def markers_for(session: Session) -> list[str]:
    """The end of a call closes a request, and shows that a finish which is long held was none."""
    wait = session.wait
    is_held_for_long = wait and not wait.token and wait.due > wait.since + waits.RACE
    needs = {
        markers.TOOL_CALLS: session.requests or is_held_for_long,
        markers.RETRIES: session.retrying_since,
    }
    return [marker for marker, is_needed in needs.items() if is_needed]


def _needs_polling(session: Session) -> bool:
    if session.retrying_since or session.doubted_requests:
        return True
    return bool(session.requests and session.pid) or evidence.is_in_doubt(session)
