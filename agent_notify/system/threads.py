"""Runs blocking work beside the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from agent_notify.system.patience import start_thread

T = TypeVar("T")


async def in_thread(work: Callable[[], T]) -> T:
    """Each piece gets its own thread. Hung ones would fill asyncio's pool, and delay the exit."""
    result: Future[T] = Future()
    start_thread(work, result)
    return await asyncio.wrap_future(result)
