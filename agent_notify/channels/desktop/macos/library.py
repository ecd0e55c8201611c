"""Posts through desktop-notifier, which logs its failures and returns as if all went well."""

import logging
from collections.abc import Awaitable, Callable
from contextvars import ContextVar

from desktop_notifier import Notification

from agent_notify.core.notices import Alert

# Sends overlap, so each task collects its own.
_warnings: ContextVar[list[logging.LogRecord]] = ContextVar("warnings")


class NotPosted(Exception):
    """The library gave up on a banner without an error from the system."""


def _collect(record: logging.LogRecord) -> bool:
    _warnings.get([]).append(record)
    return False


_handler = logging.Handler()
_handler.addFilter(_collect)
_logger = logging.getLogger("desktop_notifier")
_logger.addHandler(_handler)
_logger.setLevel(logging.WARNING)  # Its debug lines hold the banner's text.
_logger.propagate = False


async def post(send: Callable[[Notification], Awaitable[object]], alert: Alert) -> None:
    """Return if the system took the banner, else raise what the library swallowed."""
    warnings: list[logging.LogRecord] = []
    dispatched: list[bool] = []
    _warnings.set(warnings)
    await send(
        Notification(
            alert.title,
            alert.body,
            identifier=alert.token,
            on_dispatched=lambda: dispatched.append(True),
        )
    )
    for record in warnings:
        if record.exc_info and record.exc_info[1]:
            raise record.exc_info[1]
    if warnings or not dispatched:
        raise NotPosted
