"""Hands the deliveries that are due to the dispatcher, in order and a few at a time."""

import logging
import sqlite3
from collections import Counter

from agent_notify.core.notices import Delivery, Notice, Outcome
from agent_notify.store.history import History
from agent_notify.worker.dispatcher import Dispatcher
from agent_notify.worker.tasks import Tasks

AT_ONCE = 12  # This many run on each channel, so that a dead one holds up no other.
UNCROWDED = 20  # With more pending deliveries than this, each is looked at less often.


class Backlog:
    def __init__(self, history: History, dispatcher: Dispatcher, tasks: Tasks, login: str) -> None:
        self._history, self._dispatcher = history, dispatcher
        self._tasks, self._login = tasks, login
        self._running: dict[tuple[str, str], str] = {}  # The token that each queue is working on.
        self._crowding, self._counted_at = 1.0, 0.0

    def tick(self, now: float) -> float | None:
        if abs(now - self._counted_at) >= 1:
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
        most, before = len(self._running) + 4 * AT_ONCE, len(self._running)
        due = self._history.due_deliveries(self._login, now, full, most)
        for delivery in due:
            if running[delivery.channel] >= AT_ONCE or (delivery.token, delivery.channel) in tokens:
                continue
            notice = self._history.notice(delivery.token)
            if notice and (queue := _queue(notice, delivery)) not in self._running:
                self._running[queue] = delivery.token
                running[delivery.channel] += 1
                self._tasks.start(self._work_on(delivery, queue))
        return len(due) == most and len(self._running) > before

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
