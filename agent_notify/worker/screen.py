"""The desktop channel: a banner, or the terminal where a banner certainly cannot be had."""

import asyncio
from collections.abc import Callable

from agent_notify import focus, wording
from agent_notify.channels import desktop
from agent_notify.model import KINDS, Message, Notice, Outcome
from agent_notify.worker.context import Context
from agent_notify.worker.places import Places

NO_DESKTOP = ("no_desktop", "no_bus", "no_daemon")
AT_ONCE = 3  # A daemon takes banners one by one, and a long queue would outlast their deadlines.


class Screen:
    def __init__(self, context: Context, places: Places, backend: desktop.Backend) -> None:
        self.context, self.places, self.backend = context, places, backend
        self._turns = asyncio.Semaphore(AT_ONCE)
        self._probe: asyncio.Task[Outcome | None] | None = None

    async def show(self, notice: Notice, message: Message, claim: Callable[[], bool]) -> Outcome:
        """`claim` is called before anything may go out, and says whether it still should."""
        over_ssh = await self.places.ask(notice.place, focus.over_ssh)
        if over_ssh and (outcome := await self._terminal(notice, message, claim)):
            return outcome
        async with self._turns:
            outcome = await self._refusal() or await self._banner(notice, message, claim)
        # A daemon that is only slow keeps its turn, since a wait can be shown when it answers.
        can_wait = _is_slow(outcome) and notice.kind in KINDS
        if outcome.status == "rejected" and not (over_ssh or can_wait):
            return await self._terminal(notice, message, claim) or outcome
        return outcome

    async def is_absent(self) -> bool:
        refusal = await self._refusal()
        return bool(refusal and refusal.reason in NO_DESKTOP)

    async def can_navigate(self, place: str) -> bool:
        if not await self.places.ask(place, lambda t: focus.reachable(t) and not focus.over_ssh(t)):
            return False
        return not await self._refusal() and await self.backend.can_click()

    async def _refusal(self) -> Outcome | None:
        """One probe serves all that ask meanwhile, so that a slow daemon is not made slower."""
        if not self._probe or self._probe.done():
            self._probe = asyncio.create_task(self._ask_backend())
        return await self._probe

    async def _ask_backend(self) -> Outcome | None:
        refusal = await self.backend.ready()
        # On a busy machine, this process may have been the slow one.
        return refusal and (await self.backend.ready() if _is_slow(refusal) else refusal)

    async def _banner(self, notice: Notice, message: Message, claim: Callable[[], bool]) -> Outcome:
        if not claim():
            return wording.suppressed("answered")
        outcome = await self.backend.show(message, clickable=notice.navigation != "disabled")
        if outcome.status == "submitted" and self.context.settings(notice.agent).desktop.sound:
            self.places.tasks.start(self._sound(notice))
        return outcome

    async def _terminal(
        self, notice: Notice, message: Message, claim: Callable[[], bool]
    ) -> Outcome | None:
        from agent_notify.channels import terminal

        escape = self.context.settings(notice.agent).desktop.terminal
        place = await self.places.terminal(notice.place)
        if not claim():
            return wording.suppressed("answered")
        outcome = await asyncio.to_thread(terminal.deliver, place, message, escape)
        return None if outcome.status == "rejected" else outcome

    async def _sound(self, notice: Notice) -> None:
        from agent_notify.channels import sound

        if not (await self.places.presence(notice.place)).do_not_disturb:
            await sound.play(self.context.settings(notice.agent).desktop, notice.kind)


def _is_slow(outcome: Outcome) -> bool:
    return outcome.reason == "unresponsive"
