"""Clicks on banners, where the desktop reports them to the process that posted the banner."""

import asyncio
from collections import deque

from agent_notify import terminals
from agent_notify.channels.desktop.banners import Banners
from agent_notify.store.history import History
from agent_notify.worker.locator import Locator
from agent_notify.worker.tasks import Tasks


class ClickSource:
    def __init__(
        self,
        clicked: deque[str],
        banners: Banners,
        history: History,
        locator: Locator,
        tasks: Tasks,
    ) -> None:
        """`clicked` is where the backend puts the token of each banner that is clicked."""
        self._clicked, self._banners = clicked, banners
        self._history, self._locator, self._tasks = history, locator, tasks

    def tick(self, now: float) -> None:
        while self._clicked:
            self._tasks.start(self._go_to(self._clicked.popleft()))

    def needs_the_worker(self) -> bool:
        return self._banners.backend.showing()

    async def _go_to(self, token: str) -> None:
        if notice := self._history.notice(token):
            await asyncio.to_thread(terminals.go_to, await self._locator.terminal(notice.terminal))
