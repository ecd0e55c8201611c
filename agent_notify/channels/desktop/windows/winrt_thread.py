"""The one thread that calls WinRT, whose calls block until Windows answers.

Under Wine, an error from winrt can abort the process unless it comes on the thread that loaded it.
"""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


def start(work: Callable[[], T]) -> Future[T]:
    async def call() -> T:
        return work()

    return asyncio.run_coroutine_threadsafe(call(), _loop())


async def run(coroutine: Coroutine[Any, Any, T]) -> T:
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coroutine, _loop()))


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """It never stops, since desktop-notifier hears a toast's click on the loop that sent it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
