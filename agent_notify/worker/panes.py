"""Watches for the user to come to the pane of a finish that they have not seen."""

import asyncio
import os
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import islice

from agent_notify import terminals
from agent_notify.core.clock import has_passed, is_due
from agent_notify.core.seen import Look
from agent_notify.core.session import Wait
from agent_notify.core.terminal import Terminal
from agent_notify.system import probes
from agent_notify.system.threads import in_thread
from agent_notify.worker.locator import Locator
from agent_notify.worker.tasks import Tasks
from agent_notify.worker.tracker import Tracker

FIRST_LOOK_AFTER = 0.3  # The banner goes first.
SHORTEST_PAUSE = 1.0
LONGEST_PAUSE = 30.0
SHARE_OF_A_CORE = 0.006  # Looking slows down to stay within this, whatever it costs here.
MOST_WATCHED = 50
FULL_LOOK_EVERY = 60.0


@dataclass
class _Watch:
    key: str
    wait: Wait
    terminal: Terminal
    look: Look
    is_closed: bool = False


@dataclass
class PaneWatcher:
    _tracker: Tracker
    _locator: Locator
    _tasks: Tasks
    _clock: Callable[[], float]

    def __post_init__(self) -> None:
        self._watches: dict[str, _Watch] = {}  # The key is the token of each wait.
        self._looking: asyncio.Task[None] | None = None
        self._due: float | None = None
        self._affordable_at = 0.0
        # This is what the last full look ran, and was told.
        self._asked: Collection[probes.Asked] = ()
        self._looked_in_full_at = 0.0

    def tick(self, now: float) -> float | None:
        newest = next(reversed(self._tracker.watchlist.unseen.values()), None)
        if not (newest and newest.wait) or (self._looking and not self._looking.done()):
            return None
        if newest.wait.token not in self._watches:
            soon = max(now + FIRST_LOOK_AFTER, self._affordable_at)
            self._due = min(self._due or soon, soon)
        if self._due is not None and is_due(self._due, now, 2 * LONGEST_PAUSE):
            self._due = None
            self._looking = self._tasks.start(self._look())
        return self._due

    async def _look(self) -> None:
        watches = await self._current_watches()
        if not watches:
            return
        cost = await in_thread(self._look_at_all, watches, self._clock())
        now = self._clock()
        for watch in watches:
            if watch.look.is_seen(now):
                self._tracker.note_arrival(watch.key, watch.wait.id)
        age = now - max(watch.wait.since for watch in watches)
        self._affordable_at = now + min(cost / SHARE_OF_A_CORE, LONGEST_PAUSE)
        self._due = max(
            now + min(max(age / 120, SHORTEST_PAUSE), LONGEST_PAUSE), self._affordable_at
        )
        seen_at = [watch.look.seen_at for watch in watches if not watch.wait.seen]
        self._due = min([self._due, *filter(None, seen_at)])

    async def _current_watches(self) -> list[_Watch]:
        current = {}
        newest_first = reversed(self._tracker.watchlist.unseen.values())
        for session in list(islice(newest_first, MOST_WATCHED)):
            if wait := session.wait:
                current[wait.token] = self._watches.get(wait.token) or _Watch(
                    session.key, wait, await self._locator.terminal(session.key), Look(wait.since)
                )
        self._watches = current
        still_open = [watch for watch in current.values() if not watch.is_closed]
        return [watch for watch in still_open if terminals.may_come_to_front(watch.terminal)]

    def _look_at_all(self, watches: list[_Watch], now: float) -> float:
        """Bring each watch up to date, and return the seconds of CPU that this took."""
        before = _cpu_seconds()
        with probes.asking_once() as asked:
            if not self._is_as_before(watches, now):
                for watch in watches:
                    _look_at(watch, now)
                self._asked = asked
                self._looked_in_full_at = now
        return _cpu_seconds() - before

    def _is_as_before(self, watches: list[_Watch], now: float) -> bool:
        """No pane can have come to the front while the desktop and tmux give the same answers."""
        is_settled = all(
            each.look.is_in_front is False and not each.terminal.over_ssh for each in watches
        )
        is_recent = not has_passed(FULL_LOOK_EVERY, self._looked_in_full_at, now)
        return bool(is_settled and is_recent and self._asked) and probes.are_unchanged(self._asked)


def _look_at(watch: _Watch, now: float) -> None:
    if terminals.in_front(watch.terminal, watch.look.typed_since(now)):
        watch.look.note_in_front(terminals.presence(watch.terminal), now)
    else:
        watch.look.note_elsewhere()
        watch.is_closed = not terminals.is_open(watch.terminal)


def _cpu_seconds() -> float:
    """This thread's, and that of the programs which the worker has run."""
    times = os.times()
    return time.thread_time() + times.children_user + times.children_system
