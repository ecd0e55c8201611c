"""Watches for the user to come to the pane of a finish that they have not seen."""

import asyncio
import os
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import islice

from agent_notify import terminals
from agent_notify.core.presence import ATTENTIVE_FOR
from agent_notify.core.session import Wait
from agent_notify.core.terminal import Terminal
from agent_notify.system import probes
from agent_notify.system.threads import in_thread
from agent_notify.worker.locator import Locator
from agent_notify.worker.tasks import Tasks
from agent_notify.worker.tracker import Tracker

SEEN_AFTER = 2.0
FIRST_LOOK_AFTER = 0.3  # The banner goes first.
SHORTEST_PAUSE, LONGEST_PAUSE = 1.0, 30.0
SHARE_OF_A_CORE = 0.006  # Looking slows down to stay within this, whatever it costs here.
MOST_WATCHED = 50
FULL_LOOK_EVERY = 60.0


@dataclass
class _Watch:
    key: str
    wait: Wait
    terminal: Terminal
    arrived: float | None = None  # Since when the user has been at the pane.
    is_in_front: bool | None = None  # It is None until the first look.
    was_elsewhere: bool = False
    is_closed: bool = False


class Visits:
    def __init__(
        self, tracker: Tracker, locator: Locator, tasks: Tasks, clock: Callable[[], float]
    ) -> None:
        self._tracker, self._locator, self._tasks, self._clock = tracker, locator, tasks, clock
        self._watches: dict[str, _Watch] = {}  # By the token of each wait.
        self._looking: asyncio.Task[None] | None = None
        self._due: float | None = None
        self._affordable_at = 0.0
        self._asked: Collection[probes.Asked] = ()  # What the last full look ran, and was told.
        self._looked_in_full_at = 0.0

    def tick(self, now: float) -> float | None:
        newest = next(reversed(self._tracker.watchlist.unseen.values()), None)
        if not (newest and newest.wait) or (self._looking and not self._looking.done()):
            return None
        if newest.wait.token not in self._watches:
            soon = max(now + FIRST_LOOK_AFTER, self._affordable_at)
            self._due = min(self._due or soon, soon)
        if self._due is not None and not now < self._due <= now + 2 * LONGEST_PAUSE:
            self._due, self._looking = None, self._tasks.start(self._look())
        return self._due

    async def _look(self) -> None:
        watches = await self._current_watches()
        if not watches:
            return
        cost = await in_thread(self._look_at_all, watches, self._clock())
        now = self._clock()
        for watch in watches:
            if watch.arrived is not None and now - watch.arrived >= SEEN_AFTER:
                self._tracker.attend(watch.key, watch.wait.id, "visited")
        age = now - max(watch.wait.since for watch in watches)
        self._affordable_at = now + min(cost / SHARE_OF_A_CORE, LONGEST_PAUSE)
        self._due = max(
            now + min(max(age / 120, SHORTEST_PAUSE), LONGEST_PAUSE), self._affordable_at
        )
        arrivals = [
            watch.arrived for watch in watches if watch.arrived and not watch.wait.dismissed
        ]
        self._due = min([self._due, *(arrived + SEEN_AFTER for arrived in arrivals)])

    async def _current_watches(self) -> list[_Watch]:
        current = {}
        newest_first = reversed(self._tracker.watchlist.unseen.values())
        for session in list(islice(newest_first, MOST_WATCHED)):
            if wait := session.wait:
                current[wait.token] = self._watches.get(wait.token) or _Watch(
                    session.key, wait, await self._locator.terminal(session.key)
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
                    is_there = _is_at_the_pane(watch, now)
                    watch.arrived = (watch.arrived or now) if is_there else None
                self._asked, self._looked_in_full_at = asked, now
        return _cpu_seconds() - before

    def _is_as_before(self, watches: list[_Watch], now: float) -> bool:
        """No pane can have come to the front while the desktop and tmux give the same answers."""
        is_settled = all(
            each.is_in_front is False and not each.terminal.over_ssh for each in watches
        )
        is_recent = abs(now - self._looked_in_full_at) < FULL_LOOK_EVERY
        return bool(is_settled and is_recent and self._asked) and probes.are_unchanged(self._asked)


def _is_at_the_pane(watch: _Watch, now: float) -> bool:
    # A shell asks its terminal questions as a command ends, and the answers count as input.
    typed_since = max(watch.wait.since + 1, now - ATTENTIVE_FOR)
    watch.is_in_front = terminals.in_front(watch.terminal, typed_since)
    if not watch.is_in_front:
        watch.was_elsewhere, watch.is_closed = True, not terminals.is_open(watch.terminal)
        return False
    presence = terminals.presence(watch.terminal)
    # A pane that was left in front by someone who has just walked away has not been seen.
    has_moved = watch.was_elsewhere or (presence.idle or 0) < now - watch.wait.since
    return not presence.is_away and (has_moved or not presence.may_have_left)


def _cpu_seconds() -> float:
    """This thread's, and that of the programs which the worker has run."""
    times = os.times()
    return time.thread_time() + times.children_user + times.children_system
