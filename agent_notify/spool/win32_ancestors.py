"""The ancestors of this process on Windows, where they cannot be found once one has exited.

The hook loads this, and psutil would double its time.
"""

import ctypes
import os
import sys

from agent_notify.paths import APP

assert sys.platform == "win32"

MOST = 32
_ALL_PROCESSES = 2


class _Entry(ctypes.Structure):
    """PROCESSENTRY32W."""

    _fields_ = (
        ("size", ctypes.c_ulong),
        ("usage", ctypes.c_ulong),
        ("pid", ctypes.c_ulong),
        ("heap", ctypes.c_size_t),
        ("module", ctypes.c_ulong),
        ("threads", ctypes.c_ulong),
        ("parent", ctypes.c_ulong),
        ("priority", ctypes.c_long),
        ("flags", ctypes.c_ulong),
        ("name", ctypes.c_wchar * 260),
    )


def of_this_process() -> list[int]:
    """The parent comes first. Our own launchers are left out, as they exit with us."""
    parents, names = _snapshot()
    pids = [os.getppid()]
    while len(pids) < MOST and (parent := parents.get(pids[-1])) and parent not in pids:
        pids.append(parent)
    # A virtual environment's python.exe only starts the real one, and so does agent-notify.exe.
    launchers = [os.path.basename(sys.executable).lower()] if sys.prefix != sys.base_prefix else []
    for launcher in (*launchers, f"{APP}.exe"):
        if pids and names.get(pids[0]) == launcher:
            del pids[0]
    return pids


def _snapshot() -> tuple[dict[int, int], dict[int, str]]:
    """The parent and the name of every process."""
    kernel32 = ctypes.WinDLL("kernel32")
    kernel32.CreateToolhelp32Snapshot.restype = ctypes.c_void_p
    snapshot = ctypes.c_void_p(kernel32.CreateToolhelp32Snapshot(_ALL_PROCESSES, 0))
    entry = _Entry(size=ctypes.sizeof(_Entry))
    parents = {}
    names = {}
    has_entry = kernel32.Process32FirstW(snapshot, ctypes.byref(entry))
    while has_entry:
        parents[entry.pid] = entry.parent
        names[entry.pid] = entry.name.lower()
        has_entry = kernel32.Process32NextW(snapshot, ctypes.byref(entry))
    kernel32.CloseHandle(snapshot)
    return parents, names
