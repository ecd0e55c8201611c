"""Windows, through shell32, user32 and the toast manager."""

import ctypes
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from agent_notify.core.presence import Presence

_NOT_PRESENT = 1
_FULL_SCREEN_OR_PRESENTING = (2, 3, 4)

dlls: Any = None
if sys.platform == "win32":
    dlls = ctypes.windll


def probe(env: Mapping[str, str], asks_do_not_disturb: bool) -> Presence:
    state = ctypes.c_int()
    failed = dlls.shell32.SHQueryUserNotificationState(ctypes.pointer(state))
    locked = None if failed else state.value == _NOT_PRESENT
    if not asks_do_not_disturb:
        return Presence(locked, _idle())
    return Presence(locked, _idle(), state.value in _FULL_SCREEN_OR_PRESENTING or _toasts_held())


def _idle() -> float | None:
    last_input = (ctypes.c_uint32 * 2)(8, 0)  # LASTINPUTINFO: its size, then the tick.
    if not dlls.user32.GetLastInputInfo(last_input):
        return None
    return float((dlls.kernel32.GetTickCount() - last_input[1]) % 2**32 / 1000)


def _toasts_held() -> bool | None:
    try:
        toasts = import_module("winrt.windows.ui.notifications").ToastNotificationManager
        return bool(toasts.get_default().notification_mode)
    except (ImportError, AttributeError, OSError):  # Older builds have no such mode.
        return None
