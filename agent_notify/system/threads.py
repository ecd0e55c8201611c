"""Runs blocking work in other threads, which may hang without holding up anything else."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
Job = tuple[Callable[[], Any], Future[Any]]
MOST_IDLE = 4
MOST_HUNG = 100

_idle: list[SimpleQueue[Job]] = []  # Each idle thread waits on one of these.


def start(work: Callable[[], T]) -> Future[T]:
    """The work starts at once. A pool would fill with hung work, and delay the process's exit."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()
    try:
        jobs = _idle.pop()
    except IndexError:
        jobs = SimpleQueue()
        threading.Thread(target=_serve, args=(jobs,), daemon=True).start()
    jobs.put((partial(copy_context().run, work), result))
    return result


async def in_thread(work: Callable[..., T], *args: object) -> T:
    import asyncio  # The MCP server loads this module, and has no use for it.

    return await asyncio.wrap_future(start(partial(work, *args)))


def _serve(jobs: SimpleQueue[Job]) -> None:
    while True:
        work, result = jobs.get()
        try:
            finish = partial(result.set_result, work())
        except Exception as error:
            finish = partial(result.set_exception, error)
        stays = len(_idle) < MOST_IDLE
        if stays:
            _idle.append(jobs)
        finish()
        if not stays:
            return


class Patience:
    """Reads from folders that may hang, such as a network mount, without hanging with them."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._hung: dict[str, Future[Any]] = {}

    def call(self, key: str, work: Callable[[], T]) -> T:
        """The result of `work`. Raises TimeoutError if it hangs, or the last with this key does."""
        self._hung = {key: result for key, result in self._hung.items() if not result.done()}
        if key in self._hung or len(self._hung) >= MOST_HUNG:
            raise TimeoutError
        result = start(work)
        try:
            # Once something hangs, the next one may well be on the same mount.
            return result.result(self._seconds / 10 if self._hung else self._seconds)
        finally:
            if not result.done():
                self._hung[key] = result
