"""Reads from folders that may hang, such as a network mount, without hanging with them."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from agent_notify.system import threads

T = TypeVar("T")
MOST_HUNG = 100


class Patience:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._hung: dict[str, Future[Any]] = {}

    def call(self, key: str, work: Callable[[], T]) -> T:
        """The result of `work`. Raises TimeoutError if it hangs, or the last with this key does."""
        self._hung = {key: result for key, result in self._hung.items() if not result.done()}
        if key in self._hung or len(self._hung) >= MOST_HUNG:
            raise TimeoutError
        result = threads.start(work)
        try:
            # Once something hangs, the next one may well be on the same mount.
            return result.result(self._seconds / 10 if self._hung else self._seconds)
        finally:
            if not result.done():
                self._hung[key] = result
