"""Toasts through WinRT, which desktop-notifier installs.

The library's own toasts lose their click once the sender has exited. Ours open a URL instead.
"""

import asyncio
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from agent_notify.channels.desktop.backend import (
    NO_ANSWER,
    NO_DESKTOP,
    READY_WITHIN,
    REFUSED,
    SHOW_WITHIN,
    Backend,
    submitted,
)
from agent_notify.channels.desktop.windows import toast
from agent_notify.core.checks import Check
from agent_notify.core.notices import Alert, Outcome
from agent_notify.paths import APP

assert sys.platform == "win32"

from agent_notify.channels.desktop.windows import registry  # noqa: E402

UNRESPONSIVE = Outcome(
    "rejected",
    "unresponsive",
    "The Windows notification service does not answer. Sign out and in again.",
    retry_after=1.0,
)


class Windows(Backend):
    name = "toast"

    def __init__(self, state: Path) -> None:
        self._state = state

    async def ready(self) -> Outcome | None:
        try:
            return None if await _in_time(READY_WITHIN, _allowed) else toast.SWITCHED_OFF
        except TimeoutError:
            return UNRESPONSIVE
        except Exception:
            return NO_DESKTOP

    async def show(self, alert: Alert, clickable: bool) -> Outcome:
        handle = self.handle_for(alert)
        try:
            await _in_time(SHOW_WITHIN, lambda: self._show(alert, clickable))
        except TimeoutError:
            return NO_ANSWER._replace(handle=handle)
        except Exception:
            return REFUSED
        return submitted(handle)

    async def withdraw(self, handle: str) -> None:
        name, _, tag = handle.partition(" ")
        if name == self.name:
            with suppress(Exception):
                await _in_time(READY_WITHIN, lambda: _remove(tag))

    async def can_click(self) -> bool:
        return True

    async def checks(self) -> list[Check]:
        return [Check("desktop", "permission", "ok", toast.ALLOWED)]

    def _show(self, alert: Alert, clickable: bool) -> None:
        # Every time, as `remove` or an upgrade may have run since the last toast.
        registry.register(self._state)
        document = _winrt("data.xml.dom").XmlDocument()
        document.load_xml(toast.xml(alert, clickable))
        banner = _winrt("ui.notifications").ToastNotification(document)
        banner.tag, banner.group = alert.token, toast.GROUP
        _manager().create_toast_notifier_with_id(APP).show(banner)


def unregister() -> None:
    with suppress(OSError, ImportError):
        _manager().history.clear_with_id(APP)
    registry.unregister()


def _allowed() -> bool:
    notifier = _manager().create_toast_notifier_with_id(APP)
    try:
        return bool(notifier.setting == _winrt("ui.notifications").NotificationSetting.ENABLED)
    except OSError:
        return True  # There is no setting before an app's first toast.


def _remove(tag: str) -> None:
    _manager().history.remove_grouped_tag_with_id(tag, toast.GROUP, APP)


def _manager() -> Any:
    return _winrt("ui.notifications").ToastNotificationManager.get_default()


def _winrt(namespace: str) -> Any:
    return import_module(f"winrt.windows.{namespace}")


async def _in_time(seconds: float, call: Callable[[], object]) -> object:
    return await asyncio.wait_for(asyncio.to_thread(call), seconds)
