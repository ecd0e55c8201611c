"""Takes each delivery that is due, gathers the facts, and does what `policy.decide` says.

A delivery is marked `sending` before anything leaves, and only a certain rejection is tried again,
so a notification goes out at most once on each channel.
"""

import asyncio
import time
from collections.abc import Callable

from agent_notify import terminals
from agent_notify.channels.base import Channel
from agent_notify.channels.desktop.channel import ABSENT
from agent_notify.core import policy, wording
from agent_notify.core.notices import Delivery, Notice
from agent_notify.core.policy import Decision, Facts
from agent_notify.core.requests import UNNAMED
from agent_notify.store.history import History
from agent_notify.system import probes
from agent_notify.worker.locator import Locator
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.scheduler import Scheduler
from agent_notify.worker.tasks import Tasks


class Dispatcher:
    def __init__(
        self,
        history: History,
        preferences: Preferences,
        scheduler: Scheduler,
        locator: Locator,
        tasks: Tasks,
        clock: Callable[[], float],
    ) -> None:
        self._history, self._preferences, self._scheduler = history, preferences, scheduler
        self._locator, self._tasks, self._clock = locator, tasks, clock
        self._busy_queues: set[tuple[str, str]] = set()

    def tick(self, now: float) -> float | None:
        due, next_due = self._scheduler.due(now)
        for delivery in due:
            notice = self._history.notice(delivery.token)
            if notice and (queue := _queue(notice, delivery)) not in self._busy_queues:
                self._busy_queues.add(queue)
                self._tasks.start(self._work_on(delivery, queue))
        return next_due

    async def _work_on(self, delivery: Delivery, queue: tuple[str, str]) -> None:
        try:
            with probes.asking_once():
                await self._dispatch(delivery)
        finally:
            self._busy_queues.remove(queue)

    async def _dispatch(self, delivery: Delivery) -> None:
        facts = None
        # The notice is read again after each step, since its wait may have ended meanwhile.
        while notice := self._history.notice(delivery.token):
            channel = self._preferences.channels(notice.agent).get(delivery.channel)
            if channel:
                notice = notice.for_kinds(channel.rules.kinds)
            facts = facts or self._facts(notice, channel)
            facts.now = self._clock()
            decision = policy.decide(notice, delivery, facts)
            if decision.action == "probe":
                await self._probe(decision.reason, notice, facts)
            elif decision.action == "withdraw":
                if channel:
                    await channel.withdraw(delivery.handle)
                delivery.handle = ""
            elif decision.action == "send" and channel:
                await self._send(notice, delivery, channel, decision, facts)
            else:
                _note_reason(delivery, decision.reason, is_open=decision.action == "defer")
                delivery.due, delivery.target = decision.until, decision.target or delivery.target
                self._history.save_delivery(delivery)
                return

    def _facts(self, notice: Notice, channel: Channel | None) -> Facts:
        now = self._clock()
        local = time.localtime(now)
        grant = self._preferences.grant(notice.agent, notice.installed)
        session = None if notice.is_wait else self._history.session(notice.session_key)
        return Facts(
            now=now,
            rules=channel.rules if channel else None,
            is_granted=bool(channel and channel.grant in grant),
            settings=self._preferences.settings(notice.agent),
            snoozes=self._history.snoozes(now),
            minute=local.tm_hour * 60 + local.tm_min,
            has_unnamed_request=bool(session and UNNAMED in session.requests),
        )

    async def _probe(self, fact: str, notice: Notice, facts: Facts) -> None:
        terminal = await self._locator.terminal(notice.terminal)
        if fact == "presence":
            facts.presence = await asyncio.to_thread(terminals.presence, terminal)
        elif fact == "in_front":
            facts.in_front = await asyncio.to_thread(terminals.in_front, terminal)
        else:
            refusal = await self._preferences.channels(notice.agent)["desktop"].ready()
            has_desktop = not (refusal and refusal.reason in ABSENT)
            facts.can_tell_locally = has_desktop or bool(
                await asyncio.to_thread(terminals.outlets, terminal)
            )

    async def _send(
        self, notice: Notice, delivery: Delivery, channel: Channel, decision: Decision, facts: Facts
    ) -> None:
        terminal = await self._locator.terminal(notice.terminal)
        alert = wording.alert(notice, decision.detail)._replace(stays=decision.stays)
        facts.outcome = await channel.send(alert, terminal, lambda: self._claim(delivery))
        if facts.outcome:
            delivery.take_outcome(facts.outcome)
            self._history.save_delivery(delivery)

    def _claim(self, delivery: Delivery) -> bool:
        """A channel that falls back to another way of sending claims the delivery a second time."""
        notice = self._history.notice(delivery.token)
        if not notice or (delivery.status != "sending" and policy.is_called_off(notice, delivery)):
            return False
        delivery.status = "sending"
        delivery.attempts += 1
        delivery.target = min(delivery.target, self._clock())
        self._history.save_delivery(delivery)
        return True


def _queue(notice: Notice, delivery: Delivery) -> tuple[str, str]:
    """Deliveries in one queue go in order, so that one banner is gone before the next appears."""
    is_ordered = notice.session_key and (notice.is_wait or delivery.channel == "desktop")
    return notice.session_key if is_ordered else notice.token, delivery.channel


def _note_reason(delivery: Delivery, reason: str, is_open: bool) -> None:
    """A receipt keeps what has already happened, which says more than why nothing else will."""
    if reason == "worker_lost":
        delivery.take_outcome(wording.WORKER_LOST)
    elif reason == policy.QUEUED_AGAIN:
        delivery.status, delivery.reason, delivery.explanation = "queued", "", ""
    elif reason and (delivery.status == "queued" or (delivery.status == "suppressed" and is_open)):
        delivery.take_outcome(wording.suppressed(reason))
    elif (delivery.status, reason) == ("rejected", "stale"):
        stale = wording.suppressed(reason)
        explanation = f"{stale.explanation} {delivery.explanation}"
        delivery.take_outcome(stale._replace(explanation=explanation))
