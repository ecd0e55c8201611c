"""macOS banners through desktop-notifier, which can post only from a validly signed app bundle.

The Python from python.org is one. Its clicks need a Cocoa event loop, which the worker lacks.
"""

import asyncio
from contextlib import suppress

from desktop_notifier import DesktopNotifier

from agent_notify.channels.desktop.backend import (
    NO_ANSWER,
    NO_DESKTOP,
    READY_WITHIN,
    REFUSED,
    SHOW_WITHIN,
    Backend,
    submitted,
)
from agent_notify.channels.desktop.macos import library
from agent_notify.core.checks import Check
from agent_notify.core.notices import Alert, Outcome
from agent_notify.paths import APP

NOT_ALLOWED = Outcome(
    "rejected",
    "not_authorised",
    "macOS does not let Python show banners. Allow it in System Settings > Notifications.",
)
ASKING = Outcome(
    "rejected",
    "not_authorised",
    "macOS is asking whether Python may show banners. Choose Allow in its prompt.",
    retry_after=2.0,
)


def signed() -> bool:
    from desktop_notifier.backends.macos_support import is_signed_bundle

    return is_signed_bundle()


class Bundle(Backend):
    name = "bundle"

    def __init__(self) -> None:
        self._notifier: DesktopNotifier | None = None

    async def ready(self) -> Outcome | None:
        try:
            # Shielded, as macOS still answers into the library's future after we have left.
            asked = asyncio.shield(self._library().request_authorisation())
            return None if await asyncio.wait_for(asked, READY_WITHIN) else NOT_ALLOWED
        except TimeoutError:
            return ASKING
        except Exception:
            return NO_DESKTOP

    async def show(self, alert: Alert, clickable: bool) -> Outcome:
        handle = self.handle_for(alert)
        try:
            async with asyncio.timeout(SHOW_WITHIN):
                await library.post(self._library().send_notification, alert)
        except library.NotPosted:
            return REFUSED
        except Exception:
            return NO_ANSWER._replace(handle=handle)
        return submitted(handle)

    async def withdraw(self, handle: str) -> None:
        name, _, token = handle.partition(" ")
        if name == self.name:
            with suppress(Exception):
                await asyncio.wait_for(self._library().clear(token), READY_WITHIN)

    async def checks(self) -> list[Check]:
        return [Check("desktop", "permission", "ok", "macOS allows banners from Python")]

    def _library(self) -> DesktopNotifier:
        if self._notifier is None:
            if not signed():
                raise LookupError("not in a signed bundle")
            self._notifier = DesktopNotifier(APP, app_icon=None)
        return self._notifier
