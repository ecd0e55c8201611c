"""Copies one stream to another, in a thread of its own."""

import os
import select
import threading
from collections.abc import Callable
from contextlib import suppress

from agent_notify.system import faults

CHUNK = 64 * 1024
QUIET_FOR = 0.1


class Pump:
    """`look` sees each chunk before it goes on, and returns what is to be written."""

    def __init__(
        self, source: int, sink: int, look: Callable[[bytes], bytes], at_end: Callable[[], object]
    ) -> None:
        self._source = source
        self._sink = sink
        self._look = look
        self._at_end = at_end
        self._chunks = 0
        self._is_writing = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def drain(self) -> None:
        """Wait for what was already written. Another process may keep the source open for ever."""
        seen = None
        while self._thread.is_alive() and (
            self._is_writing or seen != self._chunks or self._is_due()
        ):
            seen = self._chunks
            self._thread.join(QUIET_FOR)

    def _is_due(self) -> bool:
        with suppress(OSError):  # Windows cannot ask this of a pipe.
            return bool(select.select([self._source], [], [], 0)[0])
        return False

    def _run(self) -> None:
        with suppress(OSError):
            while chunk := _read(self._source):
                self._is_writing = True
                with faults.noted("A stream of `wrap` could not be read"):
                    chunk = self._look(chunk)
                write_all(self._sink, chunk)
                self._chunks += 1
                self._is_writing = False
        with suppress(OSError):
            self._at_end()


def write_all(stream: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(stream, data) :]
        except BlockingIOError:  # Another program that shares the stream has set it not to block.
            select.select([], [stream], [])


def _read(stream: int) -> bytes:
    while True:
        try:
            return os.read(stream, CHUNK)
        except BlockingIOError:
            select.select([stream], [], [])
