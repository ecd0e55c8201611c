"""Windows, through user32. It has no way to name a tab."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import psutil
from psutil import Process

from agent_notify.core.terminal import Terminal
from agent_notify.system import processes
from agent_notify.terminals.parts import Window

_TERMINAL = "windowsterminal.exe"
_HOST = "openconsole.exe"
_CLASSIC_CONSOLE = "ConsoleWindowClass"
_PSEUDO_CONSOLE = "PseudoConsoleWindow"
_GW_OWNER = 4
_SW_RESTORE = 9
_VK_MENU = 0x12
_KEYEVENTF_KEYUP = 2

user32: Any = None
if sys.platform == "win32":
    user32 = ctypes.WinDLL("user32")


class _TopLevel(NamedTuple):
    """For a console's window, Windows gives the process id of the console's first program."""

    handle: int
    pid: int
    kind: str  # The name of its class.
    owner: int  # The handle of the window that owns it, or 0.


def windows(terminal: Terminal, pids: list[int]) -> list[Window]:
    if not user32:
        return []
    everything = {window.handle: window for window in _top_level()}
    holders = {process.pid for process in processes.existing(pids) if _may_hold(process, pids)}
    ours = [window for window in everything.values() if window.pid in holders]
    # A pseudo console that no window owns is shown by some other program, or by none.
    may_be_hidden = any(each.kind == _PSEUDO_CONSOLE and not each.owner for each in ours)
    active = user32.GetForegroundWindow()
    found = []
    for each in ours:
        # A shell from Start is handed over to Windows Terminal, which is then no ancestor of it.
        window = everything.get(each.owner) if each.kind == _PSEUDO_CONSOLE else each
        if window and not window.owner and user32.IsWindowVisible(window.handle):
            handle = window.handle
            whole = not may_be_hidden and _is_whole(window, everything, each is not window)
            activate = partial(_activate, handle)
            title = _title(handle)
            found.append(Window(str(handle), each.pid, handle == active, activate, whole, title))
    return found


def _title(handle: int) -> str:
    title = ctypes.create_unicode_buffer(1024)
    user32.GetWindowTextW(handle, title, len(title))
    return title.value


def _may_hold(process: Process, pids: list[int]) -> bool:
    """Windows Terminal outlives a closed tab, and Explorer is an ancestor of nearly everything."""
    if processes.name(process) == _TERMINAL:
        return any(child.pid in pids for child in process.children())
    return processes.name(process) != "explorer.exe"


def _is_whole(window: _TopLevel, everything: dict[int, _TopLevel], owns_our_console: bool) -> bool:
    """Windows Terminal has one console host, and one pseudo console, for each tab and split."""
    if window.kind == _CLASSIC_CONSOLE:
        return True
    program = next(processes.existing([window.pid]), None)
    if not program or processes.name(program) != _TERMINAL:
        return False
    hosts = [processes.name(child) for child in program.children()].count(_HOST) + _handed_over()
    if not owns_our_console:
        return hosts == 1
    its_windows = {each.handle for each in everything.values() if each.pid == window.pid}
    consoles = [each for each in everything.values() if each.kind == _PSEUDO_CONSOLE]
    owners = [each.owner for each in consoles if each.owner in its_windows]
    # A host whose console has no owner could be another tab of this window.
    return owners.count(window.handle) == 1 and len(owners) == hosts


def _handed_over() -> int:
    """How many console hosts Windows itself has started, for shells opened outside the terminal."""
    count = 0
    for pid in psutil.pids():  # `processes.everyone` asks each for its status, which is slow here.
        with suppress(psutil.Error):
            process = Process(pid)
            if processes.name(process) == _HOST and "-Embedding" in processes.arguments(process):
                count += 1
    return count


def _top_level() -> Iterator[_TopLevel]:
    handle = 0
    pid = ctypes.c_ulong()
    kind = ctypes.create_unicode_buffer(256)
    while handle := user32.FindWindowExW(None, ctypes.c_void_p(handle), None, None):
        is_there = user32.GetClassNameW(handle, kind, len(kind))
        user32.GetWindowThreadProcessId(handle, ctypes.pointer(pid))
        if is_there:
            yield _TopLevel(handle, pid.value, kind.value, user32.GetWindow(handle, _GW_OWNER))


def _activate(handle: int) -> bool:
    if user32.IsIconic(handle):
        user32.ShowWindowAsync(handle, _SW_RESTORE)
    if user32.SetForegroundWindow(handle):
        return True
    # Only the process that had the last input may do this, and a press of Alt counts.
    user32.keybd_event(_VK_MENU, 0, 0, 0)
    user32.keybd_event(_VK_MENU, 0, _KEYEVENTF_KEYUP, 0)
    return bool(user32.SetForegroundWindow(handle))
