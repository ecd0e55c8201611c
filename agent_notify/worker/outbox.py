"""What is due on each channel. It lives in the history, so it outlasts the worker."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from agent_notify import policy, wording
from agent_notify.channels.remote import Destination
from agent_notify.config.schema import Desktop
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
        notice = notice.as_told_of(self.context.settings(notice.agent).desktop.kinds)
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

    def revise(self, token: str, revised: Notice, due: float) -> str:
        """The open requests have changed. Return the token of the notice that describes them.

        A channel is told again only if what it shows would no longer describe an open request.
        """
        told, deliveries = self.history.notice(token), self.history.deliveries(token)
        if not told:
            return token
        before, after = self._readings(told), self._readings(revised)
        if before == after:
            same = replace(told, requests=revised.requests)
            self.history.save_notice(same.as_told_of((told.kind,)))
            return token
        self.open(revised, due)
        for delivery in deliveries:
            is_unchanged = before.get(delivery.channel) == after.get(delivery.channel)
            if is_unchanged and delivery.status != "sending":  # The new notice takes it over.
                self.history.save_delivery(replace(delivery, token=revised.token))
                self.history.save_delivery(replace(delivery, handle=""))
        self.close(token, "revised")
        return revised.token

    def _readings(self, notice: Notice) -> dict[str, tuple[str, str]]:
        """The kind and text that each channel would show. One that would show none is left out."""
        channels: dict[str, Desktop | Destination] = {
            "desktop": self.context.settings(notice.agent).desktop
        }
        channels |= {each.name: each for each in self.context.destinations(notice.agent)}
        readings = {}
        for name, channel in channels.items():
            told = notice.as_told_of(channel.kinds)
            if told.kind in channel.kinds:
                readings[name] = (told.kind, told.text if channel.detail == "full" else "")
        return readings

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
