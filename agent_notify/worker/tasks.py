"""The worker's background work. Each piece wakes the main loop when it ends."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

from agent_notify.store import database

FINISH_WITHIN = 15.0


class Tasks:
    def __init__(self) -> None:
        self.running: set[asyncio.Task[Any]] = set()
        self._woken = asyncio.Event()
        self._fatal_error: BaseException | None = None

    def start(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self.running.add(task)
        task.add_done_callback(self._ended)
        return task

    def wake(self) -> None:
        self._woken.set()

    async def sleep(self, seconds: float) -> None:
        """Sleep until `wake` is called, or for `seconds`."""
        timer = asyncio.get_running_loop().call_later(seconds, self.wake)
        await self._woken.wait()
        timer.cancel()
        self._woken.clear()

    def raise_fatal_error(self) -> None:
        """Raise the error of a task that found the history damaged, if one did."""
        if self._fatal_error:
            raise self._fatal_error

    async def finish(self) -> None:
        if self.running:
            await asyncio.wait(self.running, timeout=FINISH_WITHIN)

    def _ended(self, task: asyncio.Task[Any]) -> None:
        self.running.remove(task)
        error = None if task.cancelled() else task.exception()
        if not error:
            self.wake()  # A failure does not wake the loop, so that a lasting one cannot spin it.
        elif database.is_corrupt(error):
            self._fatal_error = error
        else:
            logging.error("A task failed", exc_info=error)
