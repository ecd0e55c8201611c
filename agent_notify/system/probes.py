"""Asks helper programs, which may be missing, hung or failing, within one deadline for them all."""

import logging
import os
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import NamedTuple, ParamSpec, TypeVar

from agent_notify.spool.origin import DESKTOP_VARIABLES, VARIABLES
from agent_notify.system import programs

P = ParamSpec("P")
T = TypeVar("T")

_deadline: ContextVar[float] = ContextVar("deadline")
_asked: ContextVar["dict[object, Asked]"] = ContextVar("asked")


class Asked(NamedTuple):
    env: Mapping[str, str]
    command: tuple[str, ...]
    output: Future[str | None]


def bounded(
    seconds: float, otherwise: Callable[[], T]
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Give all the programs that a function runs `seconds`, and turn a failure into `otherwise`."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> T:
            token = _deadline.set(time.monotonic() + seconds)
            try:
                return function(*args, **kwargs)
            except Exception as error:  # A process vanished, or a program answered nonsense.
                logging.getLogger(__name__).info("%s: %s", function.__name__, type(error).__name__)
                return otherwise()
            finally:
                _deadline.reset(token)

        return call

    return decorate


@contextmanager
def asking_once() -> Iterator[Collection[Asked]]:
    """Inside this, a command runs once, and its output serves everything that asks again."""
    asked: dict[object, Asked] = {}
    token = _asked.set(asked)
    try:
        yield asked.values()
    finally:
        _asked.reset(token)


@bounded(1.5, lambda: False)
def are_unchanged(earlier: Collection[Asked]) -> bool:
    """Whether each of these commands prints what it did before."""
    return all(output_of(each.env, *each.command) == each.output.result() for each in earlier)


def output_of(env: Mapping[str, str], *command: str, limit: float = 2.0) -> str | None:
    """What `command` printed, or None if it failed. `env` names its desktop and terminal."""
    asked = _asked.get({})
    key = (command, *map(env.get, (*DESKTOP_VARIABLES, "WEZTERM_UNIX_SOCKET")))
    ours = Asked(env, command, Future())
    first = asked.setdefault(key, ours)  # Another thread may be running it this very moment.
    if first is ours:
        ours.output.set_result(_run(env, command, limit))
    return first.output.result()


def _run(env: Mapping[str, str], command: tuple[str, ...], limit: float) -> str | None:
    within = min(limit, _deadline.get() - time.monotonic())
    if within <= 0:
        return None
    ours = {name: value for name, value in os.environ.items() if name not in VARIABLES}
    try:
        code, output = programs.run(*command, within=within, env={**ours, **env})
    except (OSError, ValueError):
        return None
    return output if code == 0 else None
