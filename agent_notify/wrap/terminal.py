"""Runs an agent on a pty of its own, and reads the states that it reports there."""

import fcntl
import os
import re
import select
import signal
import sys
import termios
import threading
import time
import tty
from collections.abc import Callable
from contextlib import suppress

assert sys.platform != "win32"

# ruff: noqa: E402
from agent_notify.wrap.child import Child, become, stop_as
from agent_notify.wrap.ending import Ending, end_as
from agent_notify.wrap.pump import CHUNK, Pump, write_all
from agent_notify.wrap.reporter import Reporter
from agent_notify.wrap.status_escapes import ANSWER, START, Scanner, States

ANSWERED_WITHIN = 5.0  # An outer terminal that knows the query has answered it by then.
REST_WITHIN = 0.05
REPORTS_WITHIN = 20.0  # An agent that reports at all does so this soon after the first Enter.
_OUTER_ANSWER = re.compile(rb"\x1b\]7501;\?[^\x07\x1b]*(?:\x07|\x1b\\)")
# One of these keys, since the last of these states, shows that the user is the one who quits.
_NEWS = re.compile(rb"state=(working|blocked|done|error)")
_LEAVING_KEYS = re.compile(rb"[\r\x03\x04]")


class InATerminal:
    def __init__(self, command: list[str], reporter: Reporter, warn: Callable[[], None]) -> None:
        """Start it, or raise OSError. `warn` is called if it reports no state."""
        self._reporter = reporter
        self._modes = termios.tcgetattr(0)
        self._far_end, near_end = os.openpty()
        termios.tcsetattr(near_end, termios.TCSANOW, self._modes)
        self._copy_size()
        self._child = Child(lambda started: self._lead(command, near_end, started), False)
        os.close(near_end)
        self._scanner = Scanner()
        self._asked_at = -ANSWERED_WITHIN
        self._has_typed = False
        self._timer: threading.Timer | None = None
        self._states = States(reporter.report)
        self._warn = warn

    def wait(self) -> Ending:
        signal.signal(signal.SIGWINCH, lambda *_: self._copy_size())
        self._take_the_terminal()
        Pump(0, self._far_end, self._look_at_input, at_end=self._hang_up)
        self._output = Pump(self._far_end, 1, self._look_at_output, at_end=self._discard_the_rest)
        ending = self._child.wait(on_stop=self._suspend)
        self._give_back_the_terminal()
        self._warn_if_silent()
        if (
            self._states.is_in_a_turn
            and ending.code
            and not (ending.was_stopped or self._has_typed)
        ):
            self._reporter.report({"type": "turn_ended", "kind": "failed", "cause": ending.cause})
        if self._states.has_reported:
            self._reporter.report({"type": "session_ended", "quit": self._has_typed})
        return ending

    def _lead(self, command: list[str], near_end: int, started: Callable[[], None]) -> None:
        """Stand in for the shell of the new session. Without one, Ctrl-Z would stop nothing."""

        def become_the_job(_started: object) -> None:
            os.setpgid(0, 0)
            _take_the_keyboard(near_end)
            become(command, {number: near_end for number in (0, 1, 2) if os.isatty(number)})

        os.close(self._far_end)
        os.setsid()
        fcntl.ioctl(near_end, termios.TIOCSCTTY, 0)
        job = Child(become_the_job, is_in_our_group=False)
        started()
        ending = job.wait(on_stop=lambda _: stop_as(signal.SIGSTOP))
        with suppress(OSError):  # Or our exit would hang up what the agent has left running.
            _take_the_keyboard(near_end)
        end_as(ending)

    def _look_at_output(self, chunk: bytes) -> bytes:
        for body in self._scanner.bodies(chunk):
            if not body.startswith(b"?"):
                self._states.take(body)
                self._has_typed = self._has_typed and not _NEWS.search(body)
            elif select.select([], [self._far_end], [], 0)[1]:  # A full queue must not stall it.
                self._asked_at = time.monotonic()
                write_all(self._far_end, ANSWER)
        return chunk

    def _look_at_input(self, chunk: bytes) -> bytes:
        if time.monotonic() - self._asked_at < ANSWERED_WITHIN:
            chunk = _without_the_outer_answer(chunk)
        if _LEAVING_KEYS.search(chunk):
            self._has_typed = True
            if not (self._timer or self._states.has_reported):
                self._timer = threading.Timer(REPORTS_WITHIN, self._warn_if_silent)
                self._timer.start()
        return chunk

    def _warn_if_silent(self) -> None:
        if not self._states.has_reported:
            self._warn()

    def _suspend(self, number: int) -> None:
        self._give_back_the_terminal()
        stop_as(signal.SIGTSTP, whole_group=True)
        self._take_the_terminal()

    def _take_the_terminal(self) -> None:
        with suppress(termios.error):
            tty.setraw(0, termios.TCSADRAIN)
        self._copy_size()

    def _give_back_the_terminal(self) -> None:
        self._output.drain()
        with suppress(termios.error):
            termios.tcsetattr(0, termios.TCSADRAIN, self._modes)

    def _copy_size(self) -> None:
        with suppress(OSError):
            size = fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8))
            fcntl.ioctl(self._far_end, termios.TIOCSWINSZ, size)

    def _hang_up(self) -> None:
        """The outer terminal has closed. Its shell may not live to tell us."""
        if job := os.tcgetpgrp(self._far_end):
            os.killpg(job, signal.SIGHUP)

    def _discard_the_rest(self) -> None:
        """With the outer terminal gone, the agent must still be able to write its last words."""
        while os.read(self._far_end, CHUNK):
            pass


def _take_the_keyboard(terminal: int) -> None:
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
    os.tcsetpgrp(terminal, os.getpgrp())
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _without_the_outer_answer(chunk: bytes) -> bytes:
    """The agent has had ours, and would take a second for typing. It may come in pieces."""

    def may_be_cut() -> bool:
        _, escape, rest = _OUTER_ANSWER.sub(b"", chunk).rstrip(b"\x1b").rpartition(b"\x1b")
        tail = escape + rest
        return chunk.endswith(b"\x1b") or bool(tail and START.startswith(tail[: len(START)]))

    while len(chunk) < CHUNK and may_be_cut() and select.select([0], [], [], REST_WITHIN)[0]:
        if not (more := os.read(0, CHUNK)):
            break
        chunk += more
    return _OUTER_ANSWER.sub(b"", chunk)
