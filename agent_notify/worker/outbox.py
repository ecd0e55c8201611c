"""What is due on each channel. It lives in the history, so it outlasts the worker."""

from collections.abc import Awaitable, Callable
from functools import partial

from agent_notify import policy, wording
from agent_notify.model import KINDS, Delivery, Notice, Outcome
from agent_notify.worker.context import Context
from agent_notify.worker.tasks import Tasks

CUT_OFF = Outcome("unknown", "worker_lost", "The worker stopped while it was sending this.")


class Outbox:
    def __init__(
        self, context: Context, tasks: Tasks, carry: Callable[[Notice, Delivery], Awaitable[None]]
    ) -> None:
        """`carry` takes a delivery one step on, and sets when it is next due."""
        self.context, self.history, self.tasks, self.carry = context, context.history, tasks, carry
        self._busy: set[tuple[str, str]] = set()

    def open(self, notice: Notice, due: float, desk: str = "") -> None:
        """Queue `notice` for the desktop and for every destination that the user has granted."""
        granted = self.context.consent(notice.agent, notice.installed)
        queue = partial(Delivery, notice.token, desk=desk or self.context.desk, target=due, due=due)
        deliveries = [queue("desktop")]
        for destination in self.context.destinations(notice.agent):
            delivery = queue(destination.name)
            if destination.channel not in granted:
                settle(delivery, wording.suppressed("no_consent"))
            elif notice.kind in KINDS:
                soonest, latest = policy.remote_delays(notice.kind, destination.after)
                delivery.due = max(due, notice.at + soonest)
                delivery.target = max(due, notice.at + latest)
            deliveries.append(delivery)
        self.history.save_notice(notice, deliveries)

    def close(self, token: str, reason: str) -> None:
        """Its wait is over: what went out is to be withdrawn, and the rest called off."""
        if notice := self.history.notice(token):
            notice.closed = reason
            deliveries = self.history.deliveries(token)
            for delivery in deliveries:
                if delivery.handle or delivery.due is not None:
                    delivery.due = 0
            self.history.save_notice(notice, deliveries)

    def rewind(self, step: float) -> None:
        """The clock stepped back by `step` seconds."""
        for delivery in self.history.unfinished(self.context.desk):
            delivery.target -= step
            delivery.due = (delivery.due or 0) - step
            self.history.save_delivery(delivery)

    def tick(self) -> float | None:
        """Start what is due. Return when the next thing is."""
        now, later = self.context.clock(), []
        for delivery in self.history.unfinished(self.context.desk):
            if delivery.due and delivery.due > now:
                later.append(delivery.due)
            elif notice := self.history.notice(delivery.token):
                # In order within a session, so that one banner is gone before the next appears.
                lane = (notice.scope if notice.kind in KINDS else notice.token, delivery.channel)
                if lane not in self._busy:
                    self._busy.add(lane)
                    self.tasks.start(self._step(lane, delivery))
        return min(later, default=None)

    async def _step(self, lane: tuple[str, str], delivery: Delivery) -> None:
        try:
            notice = self.history.notice(delivery.token)
            if not notice:
                return
            if delivery.status == "sending":  # Nobody is sending it, so somebody was cut off.
                settle(delivery, CUT_OFF)
            else:
                await self.carry(notice, delivery)
            latest = self.history.notice(delivery.token) or notice
            if latest.closed and (delivery.handle or delivery.due is not None):
                delivery.due = 0
            self.history.save_delivery(delivery)
        finally:
            self._busy.remove(lane)


def settle(delivery: Delivery, outcome: Outcome, again: float | None = None) -> None:
    delivery.status, delivery.reason, delivery.explanation = outcome[:3]
    delivery.handle, delivery.due = outcome.handle, again
