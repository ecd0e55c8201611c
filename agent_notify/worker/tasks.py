"""The worker's background work. Each piece wakes the main loop when it ends."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any


class Tasks:
    def __init__(self, on_error: Callable[[BaseException], None]) -> None:
        self.running: set[asyncio.Task[None]] = set()
        self.wake = asyncio.Event()
        self._on_error = on_error

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self.running.add(task)
        task.add_done_callback(self._ended)
        return task

    async def sleep(self, seconds: float) -> None:
        """Until something happens, or for `seconds`."""
        timer = asyncio.get_running_loop().call_later(seconds, self.wake.set)
        await self.wake.wait()
        timer.cancel()
        self.wake.clear()

    def _ended(self, task: asyncio.Task[None]) -> None:
        self.running.remove(task)
        if not task.cancelled() and (error := task.exception()):
            self._on_error(error)  # Without a wake-up, so that a lasting fault cannot spin.
        else:
            self.wake.set()
