"""Finds, in the background, the terminal that each notice leads back to."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from agent_notify import terminals
from agent_notify.core.events import Origin
from agent_notify.core.terminal import Terminal
from agent_notify.store.history import History
from agent_notify.system.threads import in_thread
from agent_notify.worker.tasks import Tasks

SEARCH_WITHIN = 5.0
AT_ONCE = 8

Search = Callable[[Terminal], Terminal]  # It is given the terminal that was found last.


@dataclass
class Locator:
    _history: History
    _tasks: Tasks
    _clock: Callable[[], float]

    def __post_init__(self) -> None:
        self._turns = asyncio.Semaphore(AT_ONCE)
        self._searches: dict[str, asyncio.Task[None]] = {}
        self._queued: dict[str, dict[str, Search]] = {}  # These have not begun.

    def locate(self, name: str, origin: Origin, cwd: str, at_prompt: bool = False) -> None:
        """Start now, while the processes are still there to be asked."""
        if not at_prompt and terminals.is_still_right(self._history.terminal(name), origin):
            return
        agent, _, session = name.partition(":")
        search = partial(
            terminals.locate, origin, cwd, at_prompt=at_prompt, session=session, agent=agent
        )
        self.start(name, "prompt" if at_prompt else "event", search)

    def start(self, name: str, occasion: str, search: Search) -> None:
        """It replaces one for the same occasion that has not begun, or an alert would await all."""
        if name not in self._queued:
            self._queued[name] = {}
            self._searches[name] = self._tasks.start(self._search(name, self._searches.get(name)))
        self._queued[name].pop(occasion, None)  # The newest search is to run last.
        self._queued[name][occasion] = search

    async def terminal(self, name: str) -> Terminal:
        if search := self._searches.get(name):
            await asyncio.wait([search])
        return self._history.terminal(name)

    async def _search(self, name: str, earlier: asyncio.Task[None] | None) -> None:
        try:
            if earlier:
                await asyncio.wait([earlier])
            async with self._turns:
                for search in self._queued.pop(name).values():
                    await self._save_result(name, search)
        finally:
            if self._searches[name] is asyncio.current_task():
                del self._searches[name]

    async def _save_result(self, name: str, search: Search) -> None:
        previous = self._history.terminal(name)
        try:
            found = await asyncio.wait_for(in_thread(search, previous), SEARCH_WITHIN)
        except TimeoutError:
            return  # A folder or a process hangs. The alert goes out without a way back.
        self._history.save_terminal(name, found, self._clock())
