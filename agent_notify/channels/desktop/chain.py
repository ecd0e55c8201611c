"""A system's backends, best first. The next is tried only where one does not exist here."""

from agent_notify.channels.desktop.backend import NO_DESKTOP, Backend
from agent_notify.core.checks import Check
from agent_notify.core.notices import Alert, Outcome


class Chain(Backend):
    def __init__(self, *backends: Backend) -> None:
        self._backends = backends
        self._chosen: Backend | None = None

    @property
    def name(self) -> str:
        return self._chosen.name if self._chosen else "none"

    async def ready(self) -> Outcome | None:
        for backend in self._backends:
            refusal = await backend.ready()
            if refusal is not NO_DESKTOP:
                self._chosen = backend
                return refusal
        self._chosen = None
        return NO_DESKTOP

    async def show(self, alert: Alert, clickable: bool) -> Outcome:
        if (tried := self._chosen) is None:
            return NO_DESKTOP
        outcome = await tried.show(alert, clickable)
        if outcome is not NO_DESKTOP:
            return outcome
        # A program can be there and still not start. From then on it says so when asked.
        refusal = await self.ready()
        if refusal or self._chosen is tried:
            return refusal or outcome
        return await self.show(alert, clickable)

    async def withdraw(self, handle: str) -> bool:
        return all([await backend.withdraw(handle) for backend in self._backends])

    async def is_gone(self, handle: str) -> bool:
        return self._chosen is not None and await self._chosen.is_gone(handle)

    def handle_for(self, alert: Alert) -> str:
        return self._chosen.handle_for(alert) if self._chosen else ""

    async def is_last_resort(self) -> bool:
        if not self._backends or not await self._backends[-1].is_last_resort():
            return False
        return await self.ready() is None and self._chosen is self._backends[-1]

    def showing(self) -> bool:
        return any(backend.showing() for backend in self._backends)

    async def can_click(self) -> bool:
        if self._chosen is None:
            await self.ready()
        return self._chosen is not None and await self._chosen.can_click()

    async def checks(self) -> list[Check]:
        return await self._chosen.checks() if self._chosen else []

    async def close(self) -> None:
        for backend in self._backends:
            await backend.close()
