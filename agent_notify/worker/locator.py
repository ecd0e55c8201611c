"""Finds, in the background, the terminal that each notice leads back to."""

import asyncio
from collections.abc import Callable
from functools import partial

from agent_notify import terminals
from agent_notify.core.events import Origin
from agent_notify.core.terminal import Terminal
from agent_notify.store.history import History
from agent_notify.system.threads import in_thread
from agent_notify.worker.tasks import Tasks

SEARCH_WITHIN = 5.0
AT_ONCE = 8


class Locator:
    def __init__(self, history: History, tasks: Tasks, clock: Callable[[], float]) -> None:
        self._history, self._tasks, self._clock = history, tasks, clock
        self._turns = asyncio.Semaphore(AT_ONCE)
        self._searches: dict[str, asyncio.Task[None]] = {}

    def locate(self, name: str, origin: Origin, cwd: str, at_prompt: bool = False) -> None:
        """Start now, while the processes are still there to be asked."""
        if not at_prompt and terminals.is_still_right(self._history.terminal(name), origin):
            return
        session = name.partition(":")[2]
        search = partial(terminals.locate, origin, cwd, at_prompt=at_prompt, session=session)
        self.start(name, search)

    def start(self, name: str, search: Callable[[Terminal], Terminal]) -> None:
        """`search` is given the terminal that was found last."""
        earlier = self._searches.get(name)
        self._searches[name] = self._tasks.start(self._search(name, search, earlier))

    async def terminal(self, name: str) -> Terminal:
        if search := self._searches.get(name):
            await asyncio.wait([search])
        return self._history.terminal(name)

    async def _search(
        self, name: str, search: Callable[[Terminal], Terminal], earlier: asyncio.Task[None] | None
    ) -> None:
        try:
            if earlier:
                await asyncio.wait([earlier])
            async with self._turns:
                previous = self._history.terminal(name)
                found = await asyncio.wait_for(in_thread(search, previous), SEARCH_WITHIN)
            self._history.save_terminal(name, found, self._clock())
        except TimeoutError:
            return  # A folder or a process hangs. The alert goes out without a way back.
        finally:
            if self._searches[name] is asyncio.current_task():
                del self._searches[name]
