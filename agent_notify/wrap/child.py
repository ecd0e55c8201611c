"""Runs a command as `env` would: with our streams and variables, our signals and its own ending."""

import errno
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from agent_notify.wrap.ending import Ending

assert sys.platform != "win32"

_STOPPING = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP)
_PASSED_ON = (*_STOPPING, signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM, signal.SIGTSTP)
_PR_SET_PDEATHSIG = 1

# It runs in the new process, and never returns. It becomes the command, or else calls its argument
# once the command has started. It raises OSError if that cannot be done.
Begin = Callable[[Callable[[], None]], object]


def start(command: list[str], streams: dict[int, int]) -> "Child":
    """`streams` replace those of ours with these numbers. Raises OSError if it cannot start."""
    return Child(lambda _: become(command, streams), is_in_our_group=True)


def become(command: list[str], streams: dict[int, int]) -> NoReturn:
    import shutil

    import psutil

    if sys.platform == "linux":
        import ctypes

        # SIGKILL cannot be passed on, so the kernel is asked to do that.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    env = psutil.Process().environ()  # Python may have added LC_CTYPE to `os.environ`.
    for number, stream in streams.items():
        os.dup2(stream, number)
    try:
        os.execvpe(command[0], command, env)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
    # It is a script with no #! line.
    os.execve("/bin/sh", ["sh", shutil.which(command[0]) or command[0], *command[1:]], env)


def stop_as(number: int, whole_group: bool = False) -> None:
    """Stop as the command did, until we are continued."""
    handler = signal.getsignal(number)
    if callable(handler):
        signal.signal(number, signal.SIG_DFL)
    os.kill(0 if whole_group else os.getpid(), number)
    if callable(handler):
        signal.signal(number, handler)


class Child:
    def __init__(self, begin: Begin, is_in_our_group: bool) -> None:
        self._was_stopped = False
        # A signal that our own parent had us ignore, as nohup does, stays ignored for it too.
        caught = [each for each in _PASSED_ON if signal.getsignal(each) != signal.SIG_IGN]
        on_an_exit = signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # Ignoring it loses the code.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, caught)
        reader, writer = os.pipe()
        self._pid = os.fork()
        if not self._pid:
            for number in (*caught, signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these two.
                signal.signal(number, signal.SIG_DFL)
            signal.signal(signal.SIGCHLD, on_an_exit)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            _begin_or_report(begin, writer)
        os.close(writer)
        self._witness = _Witness() if is_in_our_group else None
        with open(reader, "rb") as report:
            error = int(report.read() or 0)
        if error:
            raise OSError(error, os.strerror(error))
        for number in caught:
            signal.signal(number, self._pass_on)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def wait(self, on_stop: Callable[[int], None] = stop_as) -> Ending:
        """`on_stop` is given the signal that stopped the command, and returns when it may go on."""
        status = None
        while status is None or os.WIFCONTINUED(status) or os.WIFSTOPPED(status):
            if status is not None and os.WIFSTOPPED(status):
                status = self._stop_with_it(os.WSTOPSIG(status), on_stop)
            else:
                status = os.waitpid(self._pid, os.WUNTRACED)[1]
        self._pid = 0
        code = os.waitstatus_to_exitcode(status)
        return Ending(code, code != 0 and (self._was_stopped or code == -signal.SIGINT))

    def _stop_with_it(self, number: int, on_stop: Callable[[int], None]) -> int | None:
        """Return its newer status, if it has one by the time that we go on."""
        if number == signal.SIGSTOP and not _has_a_terminal():
            return None  # A debugger has stopped it, and would not know to continue us.
        on_stop(number)
        has_changed, status = os.waitpid(self._pid, os.WNOHANG | os.WCONTINUED | os.WUNTRACED)
        if has_changed:
            return status
        with suppress(OSError):
            leads_a_group = os.getpgid(self._pid) == self._pid
            os.kill(-self._pid if leads_a_group else self._pid, signal.SIGCONT)
        return None

    def _pass_on(self, number: int, _frame: object) -> None:
        self._was_stopped = self._was_stopped or number in _STOPPING
        was_to_the_group = self._witness and self._witness.has_had(number)
        with suppress(OSError):
            if self._pid and not (was_to_the_group and os.getpgid(self._pid) == os.getpgrp()):
                os.kill(self._pid, number)


class _Witness:
    """An idle process in our group. It shows whether a signal was sent to us or to the group.

    The command has had one that was sent to the group, such as Ctrl-C, and must not get it twice.
    """

    def __init__(self) -> None:
        self._pid, self._stdin = self._start()

    def has_had(self, number: int) -> bool:
        pid = self._pid
        stdin = self._stdin
        self._pid, self._stdin = self._start()
        os.close(stdin)  # It now exits, unless the signal has come first.
        if not pid:
            return False
        status = os.waitpid(pid, os.WUNTRACED)[1]
        if os.WIFSTOPPED(status):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            return os.WSTOPSIG(status) == number
        return os.waitstatus_to_exitcode(status) == -number

    @staticmethod
    def _start() -> tuple[int, int]:
        reader, writer = os.pipe()
        streams = [
            (os.POSIX_SPAWN_DUP2, reader, 0),
            (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
            (os.POSIX_SPAWN_DUP2, 1, 2),
        ]
        words = ["sh", "-c", "ulimit -c 0; exec cat"]
        env = {"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])}
        try:
            return os.posix_spawn(
                "/bin/sh", words, env, file_actions=streams, setsigmask=()
            ), writer
        except OSError:
            return 0, writer
        finally:
            os.close(reader)


def _begin_or_report(begin: Begin, report: int) -> NoReturn:
    try:
        begin(lambda: os.close(report))
    except OSError as error:
        os.write(report, str(error.errno).encode())
    finally:
        os._exit(126)


def _has_a_terminal() -> bool:
    with suppress(OSError):
        os.close(os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK))
        return True
    return False
