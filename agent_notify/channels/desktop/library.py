"""Posts through desktop-notifier, which logs its failures and returns as if all went well."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import replace

from desktop_notifier import Button, DesktopNotifier, Notification

from agent_notify.channels.desktop.backend import (
    NO_ANSWER,
    NO_DESKTOP,
    READY_WITHIN,
    REFUSED,
    SHOW_WITHIN,
    Backend,
    submitted,
)
from agent_notify.core.checks import Check
from agent_notify.core.notices import Alert, Outcome
from agent_notify.system import faults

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


async def post(
    send: Callable[[Notification], Awaitable[object]], notification: Notification
) -> None:
    """Return if the system took the banner, else raise what the library swallowed."""
    warnings: list[logging.LogRecord] = []
    dispatched: list[bool] = []
    _warnings.set(warnings)
    await send(replace(notification, on_dispatched=lambda: dispatched.append(True)))
    for record in warnings:
        if record.exc_info and record.exc_info[1]:
            raise record.exc_info[1]
    if warnings or not dispatched:
        raise NotPosted


class LibraryBackend(Backend):
    """A backend that leaves all to the library. A subclass says how to make its notifier."""

    not_allowed: Outcome
    no_answer_yet: Outcome
    allowed: str  # `doctor` says this.
    _notifier: DesktopNotifier | None = None

    def make_notifier(self) -> DesktopNotifier:
        raise NotImplementedError

    async def ready(self) -> Outcome | None:
        try:
            self._notifier = self._notifier or self.make_notifier()
            # It is shielded, as macOS still answers into the library's future after we have left.
            asked = asyncio.shield(self._notifier.request_authorisation())
            return None if await asyncio.wait_for(asked, READY_WITHIN) else self.not_allowed
        except TimeoutError:
            return self.no_answer_yet
        except (ImportError, LookupError):  # The library has no way to post from here.
            return NO_DESKTOP
        except Exception:
            logging.exception("The library cannot ask for permission")
            return NO_DESKTOP

    async def show(self, alert: Alert, clickable: bool) -> Outcome:
        if not self._notifier:
            return NO_DESKTOP
        handle = self.handle_for(alert)
        buttons = tuple(Button(each.label, identifier=each.token) for each in alert.buttons)
        banner = Notification(alert.title, alert.body, buttons=buttons, identifier=alert.token)
        try:
            async with asyncio.timeout(SHOW_WITHIN):
                await post(self._notifier.send_notification, banner)
        except (NotPosted, OSError) as error:
            is_late = isinstance(error, TimeoutError)
            return NO_ANSWER._replace(handle=handle) if is_late else REFUSED
        except Exception:
            logging.exception("The library failed to post")
            return NO_ANSWER._replace(handle=handle)
        return submitted(handle)

    async def withdraw(self, handle: str) -> bool:
        name, _, token = handle.partition(" ")
        if name != self.name:
            return True
        with faults.noted("A banner cannot be withdrawn", TimeoutError):
            self._notifier = self._notifier or self.make_notifier()
            await asyncio.wait_for(self._notifier.clear(token), READY_WITHIN)
            return True
        return False

    async def checks(self) -> list[Check]:
        return [Check("desktop", "permission", "ok", self.allowed)]
