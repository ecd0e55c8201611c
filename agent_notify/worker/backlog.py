"""Which of the deliveries that are due go next."""

import logging
import sqlite3
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from agent_notify.core.clock import has_passed
from agent_notify.core.notices import Delivery, Notice, Outcome
from agent_notify.store.history import History
from agent_notify.worker.dispatcher import Dispatcher
from agent_notify.worker.tasks import Tasks

AT_ONCE = 12  # This many run on each channel, so that a dead one holds up no other.
UNCROWDED = 20  # With more pending deliveries than this, each is looked at less often.
MOST_SEARCHED = 20_000  # This many due deliveries are searched for those of this machine.
SEARCH_EVERY = 0.25  # A search that finds none is not made again sooner, since it reads them all.


@dataclass
class Backlog:
    """Hands the deliveries that are due to the dispatcher, in order and a few at a time.

    Those of this machine go before any that another machine has relayed.
    """

    _history: History
    _dispatcher: Dispatcher
    _tasks: Tasks
    _login: str

    def __post_init__(self) -> None:
        # It holds the token that each queue is working on.
        self._running: dict[tuple[str, str], str] = {}
        self._crowding = 1.0
        self._counted_at = 0.0
        self._is_relayed = lru_cache(MOST_SEARCHED)(self._has_a_host)
        self._found_none_at = 0.0

    def tick(self, now: float) -> float | None:
        if has_passed(1, self._counted_at, now):
            self._crowding = max(1, self._history.count_unfinished(self._login) / UNCROWDED)
            self._counted_at = now
        while self._start_some(now):
            pass
        return self._history.next_due(self._login, now)

    def _start_some(self, now: float) -> bool:
        """Return whether more may be waiting behind those that were started."""
        running = Counter(channel for _, channel in self._running)
        full = [channel for channel in running if running[channel] >= AT_ONCE]
        tokens = {(token, channel) for (_, channel), token in self._running.items()}
        most = len(self._running) + 4 * AT_ONCE
        before = len(self._running)
        due = self._due(now, full, most)
        for delivery in due:
            if running[delivery.channel] >= AT_ONCE or (delivery.token, delivery.channel) in tokens:
                continue
            notice = self._history.notice(delivery.token)
            if notice and (queue := _queue(notice, delivery)) not in self._running:
                self._running[queue] = delivery.token
                running[delivery.channel] += 1
                self._tasks.start(self._work_on(delivery, queue))
        return len(due) == most and len(self._running) > before

    def _due(self, now: float, but: list[str], most: int) -> list[Delivery]:
        due = self._history.due_deliveries(self._login, now, but, most)
        may_hide_local = len(due) == most and any(self._is_relayed(each.token) for each in due)
        if may_hide_local and has_passed(SEARCH_EVERY, self._found_none_at, now):
            all_due = self._history.due_deliveries(self._login, now, [], MOST_SEARCHED)
            if all(self._is_relayed(each.token) for each in all_due):
                self._found_none_at = now
            due = [each for each in all_due if each.channel not in but]
        return sorted(due, key=lambda each: self._is_relayed(each.token))[:most]

    def _has_a_host(self, token: str) -> bool:
        notice = self._history.notice(token)
        return bool(notice and notice.host)

    async def _work_on(self, delivery: Delivery, queue: tuple[str, str]) -> None:
        try:
            await self._dispatcher.dispatch(delivery, self._crowding)
        except sqlite3.Error:
            raise
        except Exception as error:  # It would fail again at once, and hold up its session's queue.
            logging.exception("A delivery failed")
            explanation = f"The worker raised {type(error).__name__}. Run `agent-notify doctor`."
            delivery.take_outcome(Outcome("unknown", "internal_error", explanation))
            delivery.due = None
            self._history.save_delivery(delivery)
        finally:
            del self._running[queue]


def _queue(notice: Notice, delivery: Delivery) -> tuple[str, str]:
    """Deliveries in one queue go in order, so that one banner is gone before the next appears."""
    is_ordered = notice.session_key and (notice.is_wait or delivery.channel == "desktop")
    return notice.session_key if is_ordered else notice.token, delivery.channel
