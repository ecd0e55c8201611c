"""Reads from folders that may hang, such as a network mount, without hanging with them."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")
MOST_HUNG = 100


class Patience:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._hung: dict[str, threading.Thread] = {}

    def call(self, key: str, work: Callable[[], T]) -> T:
        """The result of `work`. Raises TimeoutError if it hangs, or the last with this key does."""
        self._hung = {key: thread for key, thread in self._hung.items() if thread.is_alive()}
        if key in self._hung or len(self._hung) >= MOST_HUNG:
            raise TimeoutError
        result: Future[T] = Future()
        thread = start_thread(work, result)
        try:
            # Once something hangs, the next one may well be on the same mount.
            return result.result(self._seconds / 10 if self._hung else self._seconds)
        finally:
            if not result.done():
                self._hung[key] = thread


def start_thread(work: Callable[[], T], result: "Future[T]") -> threading.Thread:
    """The thread does not hold up the process's exit."""

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    result.set_running_or_notify_cancel()
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread
