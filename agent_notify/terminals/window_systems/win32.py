"""Windows, through user32. It has no way to name a tab."""

import ctypes
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from psutil import Process

from agent_notify.core.terminal import Terminal
from agent_notify.system import processes
from agent_notify.terminals.window_systems.window import Window

_TERMINAL = "windowsterminal.exe"
_GW_OWNER, _SW_RESTORE, _VK_MENU, _KEYEVENTF_KEYUP = 4, 9, 0x12, 2

user32: Any = None
if sys.platform == "win32":
    user32 = ctypes.WinDLL("user32")


def windows(terminal: Terminal, pids: list[int]) -> list[Window]:
    if not user32:
        return []
    owners = {p.pid: p for p in processes.existing(pids) if _may_hold(p, pids)}
    active = user32.GetForegroundWindow()
    return [
        Window(str(handle), pid, handle == active, partial(_activate, handle), _is_whole(owner))
        for handle, pid in _visible()
        if (owner := owners.get(pid))
    ]


def _may_hold(process: Process, pids: list[int]) -> bool:
    """Windows Terminal outlives a closed tab, and Explorer is an ancestor of nearly everything."""
    if processes.name(process) == _TERMINAL:
        return any(child.pid in pids for child in process.children())
    return processes.name(process) != "explorer.exe"


def _is_whole(owner: Process) -> bool:
    """Windows Terminal runs one console host for each tab and split."""
    if processes.name(owner) != _TERMINAL:
        return False
    return [processes.name(child) for child in owner.children()].count("openconsole.exe") == 1


def _visible() -> Iterator[tuple[int, int]]:
    handle, pid = 0, ctypes.c_ulong()
    while handle := user32.FindWindowExW(None, ctypes.c_void_p(handle), None, None):
        if user32.IsWindowVisible(handle) and not user32.GetWindow(handle, _GW_OWNER):
            user32.GetWindowThreadProcessId(handle, ctypes.pointer(pid))
            yield handle, pid.value


def _activate(handle: int) -> bool:
    if user32.IsIconic(handle):
        user32.ShowWindowAsync(handle, _SW_RESTORE)
    if user32.SetForegroundWindow(handle):
        return True
    # Only the process that had the last input may do this, and a press of Alt counts.
    user32.keybd_event(_VK_MENU, 0, 0, 0)
    user32.keybd_event(_VK_MENU, 0, _KEYEVENTF_KEYUP, 0)
    return bool(user32.SetForegroundWindow(handle))
