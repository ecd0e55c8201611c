"""Takes one delivery one step: check that it should go, claim it, send it, note what happened.

A delivery is marked `sending` before anything leaves, and only a certain rejection is tried again,
so a notification goes out at most once on each channel.
"""

import time

from agent_notify import policy, wording
from agent_notify.channels import remote
from agent_notify.model import BLOCKED, KINDS, Delivery, Message, Notice, Outcome
from agent_notify.worker.context import Context
from agent_notify.worker.outbox import settle
from agent_notify.worker.screen import Screen

LOOK_AGAIN = 2.0
MOST_ATTEMPTS = 6
LONGEST_RETRY_AFTER = 600.0
SEND_RETRIES_FOR = 4.0  # Its caller is waiting for the receipt.


class Courier:
    def __init__(self, context: Context, screen: Screen) -> None:
        self.context, self.screen, self.places = context, screen, screen.places

    async def carry(self, notice: Notice, delivery: Delivery) -> None:
        destinations = self.context.destinations(notice.agent)
        destination = next((each for each in destinations if each.name == delivery.channel), None)
        notice = notice.as_told_of(
            (destination or self.context.settings(notice.agent).desktop).kinds
        )
        if _is_called_off(notice, delivery):
            await self._withdraw(delivery, destination)
            _give_up(delivery, notice.closed)
        elif reason := self._objection(notice, delivery, destination):
            _give_up(delivery, reason)
        elif await self._is_too_soon(notice, delivery):
            delivery.due = min(delivery.target, self.context.clock() + LOOK_AGAIN)
        elif await self._is_seen(notice):
            _give_up(delivery, "focused")
            if destination or notice.kind in BLOCKED:  # To be told if the user leaves.
                delivery.due = self.context.clock() + LOOK_AGAIN
        elif destination:
            await self._send_away(notice, delivery, destination)
        else:
            await self._show(notice, delivery)

    def _objection(
        self, notice: Notice, delivery: Delivery, destination: remote.Destination | None
    ) -> str:
        if not destination and delivery.channel != "desktop":
            return "not_configured"
        granted = self.context.consent(notice.agent, notice.installed)
        if (destination.channel if destination else "desktop") not in granted:
            return "no_consent"
        now, settings = self.context.clock(), self.context.settings(notice.agent)
        kinds = (destination or settings.desktop).kinds
        local = time.localtime(now)
        snoozes, minute = self.context.history.snoozes(now), local.tm_hour * 60 + local.tm_min
        reason = policy.objection(notice, kinds, settings.quiet, snoozes, minute)
        return reason or ("stale" if policy.is_stale(notice, now - delivery.target) else "")

    async def _is_too_soon(self, notice: Notice, delivery: Delivery) -> bool:
        """The banner gets its chance first, unless nobody is there to see it."""
        if delivery.channel == "desktop" or delivery.target <= self.context.clock():
            return False
        if await self.screen.is_absent():
            return False
        return not policy.is_away(await self.places.presence(notice.place))

    async def _is_seen(self, notice: Notice) -> bool:
        if notice.kind not in KINDS or self.context.settings(notice.agent).desktop.when_focused:
            return False
        return await self.places.is_watched(notice.place)

    async def _show(self, notice: Notice, delivery: Delivery) -> None:
        settings = self.context.settings(notice.agent).desktop
        await self._withdraw(delivery, None)  # A reminder takes the first banner's place.
        message = await self._word(notice, settings.detail)
        outcome = await self.screen.show(notice, message, lambda: self._claim(delivery))
        again = outcome.retry_after if notice.kind in KINDS else None
        if outcome.status == "submitted" and notice.kind in BLOCKED:
            again = settings.remind_after
        settle(delivery, outcome, None if again is None else self.context.clock() + max(again, 0.5))

    async def _send_away(
        self, notice: Notice, delivery: Delivery, destination: remote.Destination
    ) -> None:
        message = await self._word(notice, destination.detail)
        if self._claim(delivery):
            delivery.target = min(delivery.target, self.context.clock())
            outcome = await remote.deliver(destination, message)
            settle(delivery, outcome, _retry_at(notice, delivery, outcome, self.context.clock()))

    async def _word(self, notice: Notice, detail: str) -> Message:
        if detail in ("title", "full") and (await self.places.presence(notice.place)).locked:
            detail = "project"
        return wording.message(notice, detail)

    def _claim(self, delivery: Delivery) -> bool:
        """The wait may have ended during the probes."""
        notice = self.context.history.notice(delivery.token)
        if not notice or (delivery.status != "sending" and _is_called_off(notice, delivery)):
            return False
        delivery.status = "sending"
        delivery.attempts += 1
        self.context.history.save_delivery(delivery)
        return True

    async def _withdraw(self, delivery: Delivery, destination: remote.Destination | None) -> None:
        if delivery.handle and destination:
            await remote.withdraw(destination, delivery.handle)
        elif delivery.handle and delivery.channel == "desktop":
            await self.screen.backend.withdraw(delivery.handle)
        delivery.handle = ""


def _is_called_off(notice: Notice, delivery: Delivery) -> bool:
    """Two waits give two banners, however soon the second replaces the first."""
    is_owed = (notice.closed, delivery.channel, delivery.status) == (
        "replaced",
        "desktop",
        "queued",
    )
    return bool(notice.closed) and not is_owed


def _give_up(delivery: Delivery, reason: str) -> None:
    """What has already happened to a delivery says more than why nothing else will."""
    if delivery.status == "queued":
        settle(delivery, wording.suppressed(reason))
    elif (delivery.status, reason) == ("rejected", "stale"):
        stale = wording.suppressed(reason)
        settle(delivery, stale._replace(explanation=f"{stale.explanation} {delivery.explanation}"))
    delivery.due = None


def _retry_at(notice: Notice, delivery: Delivery, outcome: Outcome, now: float) -> float | None:
    if outcome.retry_after is None or delivery.attempts >= MOST_ATTEMPTS:
        return None
    is_wait = notice.kind in KINDS
    pause = max(outcome.retry_after, 2.0 ** (delivery.attempts - (1 if is_wait else 2)))
    limit = LONGEST_RETRY_AFTER if is_wait else notice.at + SEND_RETRIES_FOR - now
    return now + pause if pause <= limit else None
