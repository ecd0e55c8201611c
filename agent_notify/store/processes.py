"""Whether the process behind a stored session is still the same one, and still running."""

import sys
from contextlib import suppress

from agent_notify.waits import Session

GONE = -1.0


def alive(session: Session) -> bool:
    """A session whose process is not known is taken to be alive."""
    return not session.born or GONE != session.born == born(session.pid)


def born(pid: int) -> float:
    """When `pid` started, on a scale that setting the clock does not move; or GONE."""
    if sys.platform == "linux":
        with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as stat:
            fields = stat.read().rpartition(b")")[2].split()
            return GONE if fields[0] == b"Z" else float(fields[19])
    else:
        import psutil

        with suppress(psutil.Error, ValueError, OverflowError):
            process = psutil.Process(pid)
            return GONE if process.status() == psutil.STATUS_ZOMBIE else process.create_time()
    return GONE
