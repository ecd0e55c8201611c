"""Our own toasts, through WinRT.

Those of desktop-notifier lose their click once the sender has exited. Ours open a URL instead.
"""

import asyncio
import logging
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from agent_notify.channels.desktop.backend import (
    NO_ANSWER,
    NO_DESKTOP,
    READY_WITHIN,
    REFUSED,
    SHOW_WITHIN,
    Backend,
    submitted,
)
from agent_notify.channels.desktop.windows import toast, winrt_thread
from agent_notify.core.checks import Check
from agent_notify.core.notices import Alert, Outcome
from agent_notify.paths import APP
from agent_notify.system import faults

assert sys.platform == "win32"

from agent_notify.channels.desktop.windows import registry  # noqa: E402

T = TypeVar("T")
RETRY_AFTER = 60.0  # After a failure, toasts are left to the fallback for this long.


class Windows(Backend):
    name = "toast"

    def __init__(self, state: Path) -> None:
        self._state = state
        self._unusable_until = 0.0

    async def ready(self) -> Outcome | None:
        if time.monotonic() < self._unusable_until:
            return NO_DESKTOP
        try:
            return None if await _in_time(READY_WITHIN, _allowed) else toast.SWITCHED_OFF
        except TimeoutError:
            return toast.UNRESPONSIVE
        except ImportError:
            return NO_DESKTOP
        except Exception:
            logging.exception("Windows cannot be asked about toasts")
            return NO_DESKTOP

    async def show(self, alert: Alert, clickable: bool) -> Outcome:
        handle = self.handle_for(alert)
        try:
            refusal = await _in_time(SHOW_WITHIN, lambda: self._show(alert, clickable))
        except TimeoutError:
            return NO_ANSWER._replace(handle=handle)
        except Exception:
            logging.exception("Our own toast failed")
            self._unusable_until = time.monotonic() + RETRY_AFTER
            return NO_DESKTOP
        return refusal or submitted(handle)

    async def withdraw(self, handle: str) -> bool:
        name, _, tag = handle.partition(" ")
        if name != self.name:
            return True
        with faults.noted("A toast cannot be withdrawn", TimeoutError):
            await _in_time(READY_WITHIN, lambda: _remove(tag))
            return True
        return False

    async def can_click(self) -> bool:
        return True

    async def checks(self) -> list[Check]:
        return [Check("desktop", "permission", "ok", toast.ALLOWED)]

    def _show(self, alert: Alert, clickable: bool) -> Outcome | None:
        # Every time, as `remove` or an upgrade may have run since the last toast.
        registry.register(self._state)
        document = _winrt("data.xml.dom").XmlDocument()
        document.load_xml(toast.xml(alert, clickable))
        banner = _winrt("ui.notifications").ToastNotification(document)
        banner.tag = alert.token
        banner.group = toast.GROUP
        failed = threading.Event()
        banner.add_failed(lambda _banner, _error: failed.set())
        _manager().create_toast_notifier_with_id(APP).show(banner)
        has_failed = failed.wait(toast.REFUSED_WITHIN)
        if not _allowed():  # This could not be known before our first toast.
            return toast.SWITCHED_OFF
        return REFUSED if has_failed else None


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


async def _in_time(seconds: float, call: Callable[[], T]) -> T:
    return await asyncio.wait_for(asyncio.wrap_future(winrt_thread.start(call)), seconds)
