"""Takes a delivery that is due, gathers the facts, and does what `policy.decide` says.

A delivery is marked `sending` before anything leaves, and is written once more when it comes to
rest. So a worker that is killed between the two leaves no doubt that a send was tried.
"""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from agent_notify import terminals
from agent_notify.channels.base import Channel
from agent_notify.channels.desktop.channel import ABSENT
from agent_notify.core import policy, wording
from agent_notify.core.notices import Alert, Delivery, Notice, Outcome
from agent_notify.core.policy import Decision, Facts
from agent_notify.core.requests import UNNAMED
from agent_notify.core.session import remember
from agent_notify.core.settings import Settings
from agent_notify.store.history import History
from agent_notify.system import probes
from agent_notify.system.threads import in_thread
from agent_notify.worker import logins
from agent_notify.worker.locator import Locator
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.secrets import Secrets

MOST_OUT = 5000

# This is given an alert, its notice, its channel and the level of detail. It may add buttons.
Complete = Callable[[Alert, Notice, Channel, str], Awaitable[Alert]]
# These are the outcomes that the disk was too full to take, by token and channel. They outlast a
# pipeline, which starts again after such an error.
Unsaved = dict[tuple[str, str], Outcome]


@dataclass
class Dispatcher:
    _history: History
    _preferences: Preferences
    _locator: Locator
    _secrets: Secrets
    _complete: Complete
    _unsaved: Unsaved
    _clock: Callable[[], float]

    def __post_init__(self) -> None:
        self._failing: set[str] = set()  # These are the channels whose last attempt failed.
        # These are the waits' alerts that this worker has out, by channel and handle.
        self._out: dict[tuple[str, str], Channel] = {}

    async def withdraw_all(self) -> None:
        """The history is lost, and with it all that would have withdrawn these later."""
        await asyncio.gather(*(each.withdraw(handle) for (_, handle), each in self._out.items()))

    async def dispatch(self, delivery: Delivery, crowding: float) -> None:
        with probes.asking_once():
            await self._take_steps(delivery, crowding)

    async def _take_steps(self, delivery: Delivery, crowding: float) -> None:
        facts = None
        if unsaved := self._unsaved.get((delivery.token, delivery.channel)):
            delivery.take_outcome(unsaved)
        # The notice and the snoozes are read again after each step, since the user may have acted.
        while notice := self._history.notice(delivery.token):
            channel = self._preferences.channels(notice.scope).get(delivery.channel)
            if channel:
                notice = notice.for_kinds(channel.rules.kinds)
            facts = facts or self._facts(notice, delivery, channel)
            facts.now = self._clock()
            facts.snoozes = self._history.snoozes(facts.now)
            facts.crowding = crowding
            decision = policy.decide(notice, delivery, facts)
            if decision.action == "probe":
                needed = decision.reason.split()
                probing = [self._probe(fact, notice, delivery, facts) for fact in needed]
                await asyncio.gather(*probing)
            elif decision.action == "withdraw":
                facts.withdrawal = await self._withdraw(notice, delivery, channel)
            elif decision.action == "send" and channel:
                await self._send(notice, delivery, channel, decision, facts)
            else:
                self._put_to_rest(notice, delivery, decision, facts)
                return

    def _put_to_rest(
        self, notice: Notice, delivery: Delivery, decision: Decision, facts: Facts
    ) -> None:
        _note_reason(delivery, decision, facts.settings)
        delivery.due = decision.until
        delivery.target = decision.target or delivery.target
        with self._history.transaction():
            self._history.save_delivery(delivery)
            if notice.closed and facts.withdrawal:
                self._note_withdrawal(delivery, facts.withdrawal)
        self._unsaved.pop((delivery.token, delivery.channel), None)
        self._note_health(delivery, facts.outcome or facts.withdrawal)
        if delivery.reason == "no_bus" or facts.showing == "no_answer":
            logins.move_stranded_banners(self._history)

    def _note_withdrawal(self, delivery: Delivery, outcome: Outcome) -> None:
        if outcome.status in ("rejected", "unknown"):
            what_next = "It is tried again." if delivery.due else "It was given up after a day."
            outcome = outcome._replace(explanation=f"{outcome.explanation} {what_next}")
        if notice := self._history.notice(delivery.token):
            noted = [outcome.status, outcome.reason, outcome.explanation]
            notice.withdrawals[delivery.channel] = noted
            self._history.save_notice(notice)

    def _note_health(self, delivery: Delivery, outcome: Outcome | None) -> None:
        if outcome and outcome.status in ("rejected", "unknown"):
            self._failing.add(delivery.channel)
        elif outcome and outcome.status == "submitted" and delivery.channel in self._failing:
            self._failing.remove(delivery.channel)
            self._history.retry_now(delivery.login, delivery.channel, self._clock())

    def _facts(self, notice: Notice, delivery: Delivery, channel: Channel | None) -> Facts:
        now = self._clock()
        if sys.platform != "win32":
            time.tzset()  # The user may have changed the time zone.
        local = time.localtime(now)
        grant = self._preferences.grant_of(notice)
        session = None if notice.is_wait else self._history.session(notice.session_key)
        return Facts(
            now=now,
            rules=channel.rules if channel else None,
            is_granted=bool(channel and channel.grant in grant),
            settings=self._preferences.settings(notice.scope),
            minute=local.tm_hour * 60 + local.tm_min,
            has_unnamed_request=bool(session and UNNAMED in session.requests),
            is_relayed=self._preferences.channels(notice.scope)["desktop"].is_relaying(),
            outcome=self._unsaved.get((delivery.token, delivery.channel)),
        )

    async def _probe(self, fact: str, notice: Notice, delivery: Delivery, facts: Facts) -> None:
        terminal = await self._locator.terminal(notice.terminal)
        if fact == "presence":
            facts.presence = await in_thread(terminals.presence, terminal)
        elif fact == "in_front":
            facts.in_front = await in_thread(terminals.in_front, terminal)
        elif fact == "showing":
            channel = self._preferences.channels(notice.scope)[delivery.channel]
            facts.showing = await channel.is_showing(delivery.handle)
        else:
            refusal = await self._preferences.channels(notice.scope)["desktop"].ready()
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
        alert = await self._complete(alert, notice, channel, decision.detail)
        earlier = delivery.handle
        outcome = await channel.send(alert, terminal, partial(self._claim, delivery))
        # The claim fails if the wait has ended, or if another login has taken the delivery.
        facts.outcome = outcome or wording.suppressed("answered")
        facts.withdrawal = None
        facts.showing = None
        if not outcome:
            return
        # An alert that this one has failed to replace is still out.
        outcome = outcome._replace(handle=outcome.handle or earlier)
        delivery.take_outcome(outcome)
        self._unsaved[delivery.token, delivery.channel] = outcome
        if notice.is_wait and outcome.handle:
            remember(self._out, (channel.name, outcome.handle), channel, MOST_OUT)

    async def _withdraw(
        self, notice: Notice, delivery: Delivery, channel: Channel | None
    ) -> Outcome:
        outcome = wording.suppressed("not_configured")
        if channel:
            outcome = await channel.for_session(self._secrets.of(notice)).withdraw(delivery.handle)
        if outcome.status in ("submitted", "suppressed"):
            self._out.pop((delivery.channel, delivery.handle), None)
            delivery.handle = ""
        return outcome

    def _claim(self, delivery: Delivery, handle: str) -> bool:
        """A channel that falls back to another way of sending claims the delivery a second time."""
        notice = self._history.notice(delivery.token)
        if not notice or (delivery.status != "sending" and policy.is_called_off(notice, delivery)):
            return False
        self._unsaved.pop((delivery.token, delivery.channel), None)
        delivery.status = "sending"
        delivery.handle = handle
        delivery.attempts += 1
        delivery.target = min(delivery.target, self._clock())
        return self._history.save_delivery(delivery)


def _note_reason(delivery: Delivery, decision: Decision, settings: Settings) -> None:
    """A receipt keeps what has already happened, which says more than why nothing else will."""
    reason = decision.reason
    is_open = decision.action == "defer"
    if reason == "worker_lost":
        delivery.take_outcome(wording.WORKER_LOST._replace(handle=delivery.handle))
    elif reason == policy.QUEUED_AGAIN:
        delivery.status = "queued"
        delivery.reason = ""
        delivery.explanation = ""
    elif reason and (delivery.status == "queued" or (delivery.status == "suppressed" and is_open)):
        delivery.take_outcome(wording.suppressed(reason, settings, delivery.channel))
    elif (delivery.status, reason) == ("rejected", "stale"):
        stale = wording.suppressed(reason)
        explanation = f"{stale.explanation} {delivery.explanation}"
        delivery.take_outcome(stale._replace(explanation=explanation))
