"""Asks helper programs, which may be missing, hung or failing, within one deadline for them all."""

import logging
import os
import subprocess
import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

from agent_notify.origin import VARIABLES

P = ParamSpec("P")
T = TypeVar("T")

_deadline: ContextVar[float] = ContextVar("deadline")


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


def time_left() -> float:
    return _deadline.get() - time.monotonic()


def run(env: Mapping[str, str], *command: str, limit: float = 2.0) -> str | None:
    """What `command` printed, with `env` for its desktop and terminal; None if it failed."""
    timeout = min(limit, time_left())
    if timeout <= 0:
        return None
    ours = {name: value for name, value in os.environ.items() if name not in VARIABLES}
    try:
        return subprocess.run(
            command,
            env={**ours, **env},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            check=True,
        ).stdout.strip()
    except (OSError, subprocess.SubprocessError):
        return None
