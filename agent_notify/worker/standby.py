"""A small process that starts another worker if this one is killed.

It runs while buttons are out. Nothing else would notice that they are dead, since an agent that
waits sends no event.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress

from agent_notify.spool.records import Spool
from agent_notify.system import programs

DIES_WITHIN = 0.5  # A dying worker may close our pipe before it closes its doorbell.


class Standby:
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._process: subprocess.Popen[bytes] | None = None

    def keep(self, is_wanted: bool) -> None:
        if not is_wanted:
            self.close()
        elif not self._process:
            command = [sys.executable, "-E", "-P", "-m", "agent_notify", "standby"]
            with suppress(OSError):  # It is tried again at the next step.
                command += [self._spool.state, self._spool.login]
                self._process = programs.start(command, subprocess.PIPE, subprocess.DEVNULL)

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate(b"leave")  # On Windows only a launcher was killed.
            self._process = None


def main(state: str, login: str) -> int:
    if sys.stdin.buffer.read():
        return 0
    time.sleep(DIES_WITHIN)
    spool = Spool(state, login)
    if os.path.isdir(spool.records):  # Otherwise the folder has been purged.
        spool.wake_or_start()
    return 0
