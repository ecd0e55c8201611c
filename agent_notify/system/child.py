"""Runs a command as if we were not there: with our streams, our signals and its own ending."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple, NoReturn

_FROM_KEYS = ("SIGINT", "SIGQUIT")
_STOPPING = (*_FROM_KEYS, "SIGTERM", "SIGHUP")
_PASSED_ON = (*_STOPPING, "SIGUSR1", "SIGUSR2")


class Ending(NamedTuple):
    code: int  # It is negative if a signal ended the command.
    was_stopped: bool  # Somebody asked it to stop, and it did not succeed.


class Child:
    def __init__(self, command: list[str]) -> None:
        """Start it. Raises OSError if it cannot start."""
        self._process: subprocess.Popen[bytes] | None = None
        self._was_stopped = False
        self._early: list[int] = []
        for name in _PASSED_ON:
            number = getattr(signal, name, None)
            # A signal that our own parent had us ignore, as nohup does, stays ignored for it too.
            if number and signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._pass_on)
        self._process = subprocess.Popen(command, close_fds=False)
        for number in self._early:
            self._process.send_signal(number)

    def wait(self) -> Ending:
        assert self._process
        code = self._process.wait()
        return Ending(code, code != 0 and (self._was_stopped or code == -signal.SIGINT))

    def _pass_on(self, number: int, _frame: object) -> None:
        name = signal.Signals(number).name
        self._was_stopped = self._was_stopped or name in _STOPPING
        if not self._process:
            self._early.append(number)
        elif not (name in _FROM_KEYS and _has_the_keyboard()):
            self._process.send_signal(number)


def end_as(ending: Ending) -> NoReturn:
    """Exit with its code, or die of its signal, so that a shell sees what it would have seen."""
    if sys.platform != "win32" and ending.code < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core file of ours would help nobody.
        with suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-ending.code, signal.SIG_DFL)
        os.kill(os.getpid(), -ending.code)
    sys.exit(ending.code if ending.code >= 0 else 128 - ending.code)


def _has_the_keyboard() -> bool:
    """The terminal then sends Ctrl-C to the command itself, which must not get it twice."""
    if sys.platform == "win32":
        return True
    for stream in (0, 1, 2):
        with suppress(OSError):
            return os.tcgetpgrp(stream) == os.getpgrp()
    return False
