"""The worker's lasting connection to the desktop, which all of its alerts share."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from agent_notify.channels.base import Claim
from agent_notify.channels.desktop.backend import Backend
from agent_notify.core.notices import Alert, Outcome

AT_ONCE = 3  # A daemon takes banners one by one, and a long queue would outlast their deadlines.


class Banners:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._turns = asyncio.Semaphore(AT_ONCE)
        self._probe: asyncio.Task[Outcome | None] | None = None
        self._sounds: set[asyncio.Task[None]] = set()

    async def ready(self) -> Outcome | None:
        """One probe serves all that ask meanwhile, so that a slow daemon is not made slower."""
        if not self._probe or self._probe.done():
            self._probe = asyncio.create_task(self._ask_backend())
        return await self._probe

    async def show(self, alert: Alert, claim: Claim) -> Outcome | None:
        async with self._turns:
            if refusal := await self.ready():
                return refusal
            if not claim(self.backend.handle_for(alert)):
                return None
            return await self.backend.show(alert, alert.clickable)

    def play(self, sound: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(sound)
        self._sounds.add(task)
        task.add_done_callback(self._sounds.discard)

    async def close(self) -> None:
        await asyncio.gather(*self._sounds, return_exceptions=True)
        await self.backend.close()

    async def _ask_backend(self) -> Outcome | None:
        refusal = await self.backend.ready()
        if refusal and refusal.reason == "unresponsive":
            return await self.backend.ready()  # On a busy machine, we may have been the slow one.
        return refusal
