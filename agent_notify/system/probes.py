"""Asks helper programs, which may be missing, hung or failing, within one deadline for them all."""

import os
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

import psutil

from agent_notify.spool.origin import DESKTOP_VARIABLES, VARIABLES
from agent_notify.system import faults, programs

P = ParamSpec("P")
T = TypeVar("T")

_SOCKETS = ("WEZTERM_UNIX_SOCKET", "HERDR_SOCKET_PATH", "CMUX_SOCKET_PATH")
_deadline: ContextVar[float] = ContextVar("deadline")
_asked: ContextVar["dict[object, Asked]"] = ContextVar("asked")


class Asked(NamedTuple):
    question: Callable[[], Any]
    answer: Future[Any]


def bounded(
    seconds: float, otherwise: Callable[[], T]
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Give all the programs that a function runs `seconds`, and turn a failure into `otherwise`."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> T:
            token = _deadline.set(time.monotonic() + seconds)
            try:
                # A process may vanish at any moment, and a file or a socket with it.
                with faults.noted(f"{function.__name__} failed", OSError, psutil.Error):
                    return function(*args, **kwargs)
                return otherwise()
            finally:
                _deadline.reset(token)

        return call

    return decorate


@contextmanager
def asking_once() -> Iterator[Collection[Asked]]:
    """Inside this, each question is put once, and its answer serves everything that asks again."""
    asked: dict[object, Asked] = {}
    token = _asked.set(asked)
    try:
        yield asked.values()
    finally:
        _asked.reset(token)


@bounded(1.5, lambda: False)
def are_unchanged(earlier: Collection[Asked]) -> bool:
    """Whether each of these questions gets the answer that it did before."""
    return all(each.question() == each.answer.result() for each in earlier)


def once(key: object, question: Callable[[], T]) -> T:
    """The answer to `question`, or inside `asking_once` to the first that had this key."""
    ours = Asked(question, Future())
    first = _asked.get({}).setdefault(key, ours)  # Another thread may be asking this very moment.
    if first is ours:
        try:
            ours.answer.set_result(question())
        except Exception as error:
            ours.answer.set_exception(error)
    answer: T = first.answer.result()
    return answer


def time_left(limit: float) -> float:
    """The seconds until the deadline, up to `limit`."""
    return min(limit, _deadline.get() - time.monotonic())


def output_of(env: Mapping[str, str], *command: str, limit: float = 2.0) -> str | None:
    """What `command` printed, or None if it failed. `env` names its desktop and terminal."""
    key = (command, *map(env.get, (*DESKTOP_VARIABLES, *_SOCKETS)))
    return once(key, partial(_run, env, command, limit))


def _run(env: Mapping[str, str], command: tuple[str, ...], limit: float) -> str | None:
    within = time_left(limit)
    if within <= 0:
        return None
    ours = {name: value for name, value in os.environ.items() if name not in VARIABLES}
    try:
        code, output = programs.run(*command, within=within, env={**ours, **env})
    except (OSError, ValueError):
        return None
    return output if code == 0 else None
