"""The process behind a session. On Linux, /proc is cheaper than psutil, and ignores the clock."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from agent_notify.session import Session

GONE = -1.0


def alive(session: Session) -> bool:
    """A session whose process is not known is taken to be alive."""
    return not session.born or GONE != session.born == born(session.pid)


def born(pid: int) -> float:
    """When `pid` started, on a scale that setting the clock does not move; or GONE."""
    if sys.platform == "linux":
        if fields := _stat(pid):
            return GONE if fields[0] == b"Z" else int(fields[19]) / os.sysconf("SC_CLK_TCK")
    else:
        import psutil

        with suppress(psutil.Error, ValueError, OverflowError):
            process = psutil.Process(pid)
            return GONE if process.status() == psutil.STATUS_ZOMBIE else process.create_time()
    return GONE


def lacks_tty(pid: int) -> bool:
    """False where that cannot be told cheaply."""
    return _stat(pid)[4:5] == [b"0"]


def age(pid: int) -> float:
    if sys.platform == "linux":
        now = time.clock_gettime(time.CLOCK_BOOTTIME)
    else:
        now = time.time()
    return now - born(pid)


def children(pid: int) -> list[int]:
    with suppress(OSError):
        if lists := list(Path(f"/proc/{pid}/task").glob("*/children")):
            return [int(child) for path in lists for child in path.read_text().split()]
    import psutil

    with suppress(psutil.Error):
        return [child.pid for child in psutil.Process(pid).children()]
    return []


def _stat(pid: int) -> list[bytes]:
    """The fields of /proc/PID/stat that follow the name."""
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as stat:
            return stat.read().rpartition(b")")[2].split()
    except OSError:
        return []
