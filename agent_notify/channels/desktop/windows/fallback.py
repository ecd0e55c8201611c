"""Toasts through desktop-notifier, for when our own fail. Their click needs a living worker."""

import asyncio
import logging
from pathlib import Path

from desktop_notifier import DesktopNotifier, Icon, Notification

from agent_notify.channels.desktop.backend import READY_WITHIN, OnReaction, Reaction
from agent_notify.channels.desktop.library import LibraryBackend, NotPosted
from agent_notify.channels.desktop.windows import toast, winrt_thread
from agent_notify.core.events import KINDS
from agent_notify.core.notices import Alert, Outcome
from agent_notify.paths import APP

ICON = Path(__file__).parents[1] / "icon.png"


class Fallback(LibraryBackend):
    name = "desktop-notifier"
    not_allowed = toast.SWITCHED_OFF
    no_answer_yet = toast.UNRESPONSIVE
    allowed = toast.ALLOWED

    def __init__(self, on_reaction: OnReaction) -> None:
        self._on_reaction = on_reaction
        self._waits: set[str] = set()  # The worker stays while one of these is showing.

    def make_notifier(self) -> DesktopNotifier:
        notifier = winrt_thread.start(lambda: _Notifier(APP, Icon(path=ICON))).result(READY_WITHIN)
        loop = asyncio.get_running_loop()

        def react(token: str, reaction: Reaction) -> None:
            loop.call_soon_threadsafe(self._react, token, reaction)

        notifier.on_clicked = lambda token: react(token, Reaction(token, "clicked"))
        notifier.on_dismissed = lambda token: react(token, Reaction(token, "closed"))
        notifier.on_button_pressed = lambda token, button: react(token, Reaction(button, "pressed"))
        return notifier

    async def show(self, alert: Alert, clickable: bool) -> Outcome:
        outcome = await super().show(alert, clickable)
        # Windows tells an app's setting only once the app has sent a toast.
        if outcome.status != "unknown" and await self.ready() is toast.SWITCHED_OFF:
            return toast.SWITCHED_OFF
        if outcome.handle and alert.kind in KINDS:
            self._waits.add(alert.token)
        return outcome

    async def withdraw(self, handle: str) -> bool:
        self._waits.discard(handle.partition(" ")[2])
        return await super().withdraw(handle)

    def showing(self) -> bool:
        return bool(self._waits)

    async def can_click(self) -> bool:
        return True

    def _react(self, token: str, reaction: Reaction) -> None:
        self._waits.discard(token)
        self._on_reaction(reaction)


class _Notifier(DesktopNotifier):
    """The library's coroutines block until Windows answers, so they run in another thread."""

    async def request_authorisation(self) -> bool:
        if not await self.get_capabilities():
            raise LookupError("Before Windows 10, the library only pretends to post.")
        return await winrt_thread.run(super().request_authorisation())

    async def send_notification(self, notification: Notification) -> str:
        failures: list[logging.LogRecord] = []

        def note_failure(record: logging.LogRecord) -> bool:
            if record.levelno >= logging.WARNING and notification.identifier in record.getMessage():
                failures.append(record)
            return True

        # Windows refuses a toast by an event, which the library only logs.
        logger = logging.getLogger("desktop_notifier.backends.winrt")
        logger.addFilter(note_failure)
        try:
            await winrt_thread.run(super().send_notification(notification))
            await winrt_thread.run(asyncio.sleep(toast.REFUSED_WITHIN))
        finally:
            logger.removeFilter(note_failure)
        if failures:
            raise NotPosted
        return notification.identifier

    async def clear(self, identifier: str) -> None:
        await winrt_thread.run(super().clear(identifier))
