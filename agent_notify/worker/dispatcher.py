"""Takes a delivery that is due, gathers the facts, and does what `policy.decide` says.

A delivery is marked `sending` before anything leaves, and only a certain rejection is tried again,
so a notification goes out at most once on each channel.
"""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from agent_notify import terminals
from agent_notify.channels.base import Channel
from agent_notify.channels.desktop.channel import ABSENT
from agent_notify.core import policy, wording
from agent_notify.core.notices import Delivery, Notice
from agent_notify.core.policy import Decision, Facts
from agent_notify.core.requests import UNNAMED
from agent_notify.store import logins
from agent_notify.store.history import History
from agent_notify.system import probes
from agent_notify.system.threads import in_thread
from agent_notify.worker.answering.buttons import Buttons
from agent_notify.worker.locator import Locator
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.secrets import Secrets


class Dispatcher:
    def __init__(
        self,
        history: History,
        preferences: Preferences,
        locator: Locator,
        secrets: Secrets,
        buttons: Buttons,
        clock: Callable[[], float],
    ) -> None:
        self._history, self._preferences = history, preferences
        self._locator, self._secrets, self._clock = locator, secrets, clock
        self._buttons = buttons
        self._failing: set[str] = set()  # The channels whose last attempt was rejected.

    async def dispatch(self, delivery: Delivery, crowding: float) -> None:
        with probes.asking_once():
            await self._take_steps(delivery, crowding)

    async def _take_steps(self, delivery: Delivery, crowding: float) -> None:
        facts = None
        # The notice is read again after each step, since its wait may have ended meanwhile.
        while notice := self._history.notice(delivery.token):
            channel = self._preferences.channels(notice.agent).get(delivery.channel)
            if channel:
                notice = notice.for_kinds(channel.rules.kinds)
            facts = facts or self._facts(notice, channel)
            facts.now, facts.crowding = self._clock(), crowding
            decision = policy.decide(notice, delivery, facts)
            if decision.action == "probe":
                await asyncio.gather(
                    *(self._probe(each, notice, facts) for each in decision.reason.split())
                )
            elif decision.action == "withdraw":
                if channel:
                    await channel.for_session(self._secrets.of(notice)).withdraw(delivery.handle)
                delivery.handle = ""
            elif decision.action == "send" and channel:
                await self._send(notice, delivery, channel, decision, facts)
            else:
                _note_reason(delivery, decision.reason, is_open=decision.action == "defer")
                delivery.due, delivery.target = decision.until, decision.target or delivery.target
                self._history.save_delivery(delivery)
                if delivery.reason == "no_bus":
                    logins.move_stranded_banners(self._history)
                return

    def _facts(self, notice: Notice, channel: Channel | None) -> Facts:
        now = self._clock()
        local = time.localtime(now)
        grant = self._preferences.grant_of(notice)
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
            facts.presence = await in_thread(terminals.presence, terminal)
        elif fact == "in_front":
            facts.in_front = await in_thread(terminals.in_front, terminal)
        else:
            refusal = await self._preferences.channels(notice.agent)["desktop"].ready()
            has_desktop = not (refusal and refusal.reason in ABSENT)
            facts.can_tell_locally = has_desktop or bool(
                await in_thread(terminals.outlets, terminal)
            )

    async def _send(
        self, notice: Notice, delivery: Delivery, channel: Channel, decision: Decision, facts: Facts
    ) -> None:
        terminal = await self._locator.terminal(notice.terminal)
        alert = wording.alert(notice, decision.detail)._replace(stays=decision.stays)
        channel = channel.for_session(self._secrets.of(notice))
        alert = await self._buttons.add(alert, notice, channel, decision.detail)
        outcome = await channel.send(alert, terminal, partial(self._claim, delivery))
        # The claim fails if the wait has ended, or if another login has taken the delivery.
        facts.outcome = outcome or wording.suppressed("answered")
        if not outcome:
            return
        delivery.take_outcome(outcome)
        self._history.save_delivery(delivery)
        if outcome.status == "rejected":
            self._failing.add(channel.name)
        elif outcome.status == "submitted" and channel.name in self._failing:
            self._failing.remove(channel.name)
            self._history.retry_now(delivery.login, channel.name, self._clock())

    def _claim(self, delivery: Delivery, handle: str) -> bool:
        """A channel that falls back to another way of sending claims the delivery a second time."""
        notice = self._history.notice(delivery.token)
        if not notice or (delivery.status != "sending" and policy.is_called_off(notice, delivery)):
            return False
        delivery.status, delivery.handle = "sending", handle
        delivery.attempts += 1
        delivery.target = min(delivery.target, self._clock())
        return self._history.save_delivery(delivery)


def _note_reason(delivery: Delivery, reason: str, is_open: bool) -> None:
    """A receipt keeps what has already happened, which says more than why nothing else will."""
    if reason == "worker_lost":
        delivery.take_outcome(wording.WORKER_LOST._replace(handle=delivery.handle))
    elif reason == policy.QUEUED_AGAIN:
        delivery.status, delivery.reason, delivery.explanation = "queued", "", ""
    elif reason and (delivery.status == "queued" or (delivery.status == "suppressed" and is_open)):
        delivery.take_outcome(wording.suppressed(reason))
    elif (delivery.status, reason) == ("rejected", "stale"):
        stale = wording.suppressed(reason)
        explanation = f"{stale.explanation} {delivery.explanation}"
        delivery.take_outcome(stale._replace(explanation=explanation))
