"""A standing connection to an ntfy server, in a thread of its own.

It is made again when it breaks or falls silent, after the machine has slept, and when the way to
the network changes.
"""

import asyncio
import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from socket import SHUT_RDWR, socket

from agent_notify.channels import http
from agent_notify.channels.ntfy.client import Client
from agent_notify.core.clock import has_passed
from agent_notify.core.notices import Outcome
from agent_notify.core.session import remember

ASLEEP_AFTER = 10.0  # The worker steps every two seconds, so a longer gap is a sleep.
FIRST_PAUSE = 1.0
SHORT_PAUSE = 5.0  # No pause is longer while the network is down, since no server feels the tries.
MOST_REMEMBERED = 4096
ENDED = Outcome("rejected", "bad_reply")  # A stream that is ntfy's own does not simply end.


class Connection(ABC):
    LONGEST_PAUSE = 30.0

    def __init__(self, network: Mapping[str, str], wake: Callable[[], None]) -> None:
        """It starts to read at once. `wake` is called in the worker's own thread."""
        self.is_connected = False
        self.failure: Outcome | None = None  # This is why the last try to connect failed.
        self._network = network
        self._wake = wake
        self._loop = asyncio.get_running_loop()
        self._remembered: dict[object, None] = {}
        self._last_tick: float | None = None
        self._has_slept = False  # It stays set until the next connection is made.
        self._is_stopped = False
        self._sockets: list[socket] = []
        self._interrupted = threading.Event()
        threading.Thread(target=self._keep_reading, daemon=True).start()

    def tick(self, now: float, network: Mapping[str, str]) -> None:
        """The worker calls this at every step."""
        has_slept = self._last_tick is not None and has_passed(ASLEEP_AFTER, self._last_tick, now)
        self._last_tick = now
        if has_slept or network != self._network:
            self._has_slept = self._has_slept or has_slept
            self._network = network
            self._interrupt()

    def stop(self) -> None:
        self._is_stopped = True
        self._interrupt()

    @abstractmethod
    def _read(self, is_after_a_break: bool) -> None:
        """Read, with a client from `_own`, until the stream ends. This may raise http.Failed."""

    def _own(self, client: Client) -> Client:
        """The client on this connection's network, with streams that can be interrupted."""
        return replace(client, env=self._network, on_open=self._keep_socket)

    def _note_connected(self) -> None:
        self.is_connected = True
        self.failure = None
        self._has_slept = False
        self._wake_the_worker()

    def _remember(self, message: object) -> None:
        """A stream that is opened again repeats its messages."""
        remember(self._remembered, message, None, MOST_REMEMBERED)

    def _wake_the_worker(self) -> None:
        with suppress(RuntimeError):  # The worker has just ended.
            self._loop.call_soon_threadsafe(self._wake)

    def _keep_socket(self, opened: socket) -> None:
        self._sockets.append(opened)
        if self._interrupted.is_set():
            self._interrupt()

    def _interrupt(self) -> None:
        self.is_connected = False
        self.failure = None
        self._interrupted.set()
        for each in self._sockets:
            with suppress(OSError):
                # The method of a TLS socket would pull its state from under the reading thread.
                socket.shutdown(each, SHUT_RDWR)

    def _keep_reading(self) -> None:
        pause = FIRST_PAUSE
        is_after_a_break = False
        while not self._is_stopped:
            began = time.monotonic()
            failure = self._read_once(is_after_a_break)
            has_lasted = self.is_connected and time.monotonic() - began > SHORT_PAUSE
            self.is_connected = False
            is_after_a_break = True
            if not (has_lasted or self._interrupted.is_set()):
                self.failure = failure
                self._wake_the_worker()
                is_down = failure.reason in ("unreachable", "timeout")
                self._interrupted.wait(min(pause, SHORT_PAUSE if is_down else self.LONGEST_PAUSE))
            is_fresh = has_lasted or self._interrupted.is_set()
            pause = FIRST_PAUSE if is_fresh else min(2 * pause, self.LONGEST_PAUSE)
            self._interrupted.clear()

    def _read_once(self, is_after_a_break: bool) -> Outcome:
        self._sockets = []
        try:
            self._read(is_after_a_break)
        except http.Failed as failure:
            return failure.outcome
        except Exception:
            logging.exception("A stream from ntfy failed")
        return ENDED
