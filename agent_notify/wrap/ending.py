"""How a command ended, and ending in the same way."""

import os
import signal
import sys
from contextlib import suppress
from typing import NamedTuple, NoReturn


class Ending(NamedTuple):
    code: int  # It is negative if a signal ended the command.
    was_stopped: bool  # Somebody asked it to stop, and it did not succeed.

    @property
    def cause(self) -> str:
        if not self.code:
            return ""
        return f"exit {self.code}" if self.code > 0 else f"signal {-self.code}"


def end_as(ending: Ending) -> NoReturn:
    """Exit with its code, or die of its signal, so that a shell sees what it would have seen."""
    if sys.platform != "win32" and ending.code < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core file of ours would help nobody.
        with suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-ending.code, signal.SIG_DFL)
        os.kill(os.getpid(), -ending.code)
    if ending.code >= 2**31:  # A crash on Windows has such a code, which Python takes only signed.
        os._exit(ending.code - 2**32)
    os._exit(ending.code if ending.code >= 0 else 128 - ending.code)
