"""Reads one topic in a thread of its own, and passes on only the messages that are ours."""

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from typing import Any, NamedTuple

from agent_notify.channels import http
from agent_notify.channels.relay import envelope, server
from agent_notify.channels.relay.envelope import Direction
from agent_notify.channels.relay.server import Line
from agent_notify.store.pairings import Pairing

FIRST_PAUSE, LONGEST_PAUSE = 5.0, 30.0
OVERLAP = 60  # Messages reach the cache in another order than they reach a reader.
MOST_REMEMBERED = 4096
REST_EVERY = 20  # After this many messages that are not ours, the worker's own thread gets a turn.


class Message(NamedTuple):
    pairing: Pairing
    content: dict[str, Any]
    arrived: float  # When it reached the server, by our clock.


class Batch(NamedTuple):
    """One new message or, on connecting, all that were missed."""

    messages: list[Message]
    is_after_a_break: bool = False
    is_cache_lost: bool = False  # The server no longer has what it had, so more may be missing.
    mark: tuple[str, float] | None = None  # The id and time of its last message.


class Subscription:
    def __init__(
        self,
        pairings: list[Pairing],
        direction: Direction,
        proxies: Mapping[str, str],
        wake: Callable[[], None],
        mark: tuple[str, float] | None = None,
    ) -> None:
        """The pairings share a topic. Reports are read from `mark` on, and clicks from now on."""
        self.batches: deque[Batch] = deque()
        self.is_connected = False  # It is, and what it had missed is in `batches`.
        self.problem = ""
        self.set_pairings(pairings)
        self._direction, self._proxies, self._mark = direction, proxies, mark
        self._loop, self._wake = asyncio.get_running_loop(), wake
        self._remembered: dict[int, None] = {}
        self._strangers = 0
        self._stopped = threading.Event()
        threading.Thread(target=self._keep_reading, daemon=True).start()

    def set_pairings(self, pairings: list[Pairing]) -> None:
        self._known = {each.machine: each for each in pairings}
        self._newest = pairings[-1]  # Its token is the likeliest to hold.

    def stop(self) -> None:
        """The thread ends at the next line that it reads."""
        self._stopped.set()

    def _keep_reading(self) -> None:
        pause, is_after_a_break = FIRST_PAUSE, False
        while not self._stopped.is_set():
            began = time.monotonic()
            try:
                self._read(is_after_a_break)
                self.problem = server.refusal(server.NOT_NTFY).explanation
            except http.Failed as failure:
                self.problem = server.refusal(failure.outcome).explanation
            except Exception:
                logging.exception("The relay's stream failed")
            if self.is_connected and time.monotonic() - began > FIRST_PAUSE:
                pause = FIRST_PAUSE
            self.is_connected, is_after_a_break = False, True
            self._stopped.wait(pause)
            pause = min(2 * pause, LONGEST_PAUSE)

    def _read(self, is_after_a_break: bool) -> None:
        """The stream is opened before the cache is read, so that nothing falls between the two."""
        topic = self._newest.up if self._direction == "up" else self._newest.down
        with closing(server.lines(self._newest, topic, self._proxies)) as stream:
            if not (opening := next(stream, None)):
                return
            missed = self._missed(topic, opening) if self._direction == "up" else Batch([])
            self.batches.append(missed._replace(is_after_a_break=is_after_a_break))
            self.is_connected, self.problem = True, ""
            self._wake_the_worker()
            for line in stream:
                if self._stopped.is_set():
                    return
                if message := self._open(line, time.time()):
                    self.batches.append(Batch([message], mark=self._mark))
                    self._wake_the_worker()

    def _missed(self, topic: str, opening: Line) -> Batch:
        mark, messages, lead = self._mark, [], time.time() - opening.time
        since = str(int(mark[1]) - OVERLAP) if mark else "all"
        is_cache_lost, remembered = mark is not None, self._remembered.copy()
        try:
            for line in server.backlog(self._newest, topic, self._proxies, since):
                is_cache_lost = is_cache_lost and mark != (line.id, line.time)
                if message := self._open(line, min(line.time + lead, time.time())):
                    messages.append(message)
        except http.Failed:
            # None of these has been passed on, so the next try must take them for new.
            self._mark, self._remembered = mark, remembered
            raise
        if is_cache_lost and self._mark == mark:
            self._mark = None
        return Batch(messages, is_cache_lost=is_cache_lost, mark=self._mark)

    def _open(self, line: Line, arrived: float) -> Message | None:
        is_new = line.event == "message" and hash(line.text) not in self._remembered
        if not (opened := is_new and envelope.unseal(self._known, self._direction, line.text)):
            self._strangers += 1
            if self._strangers % REST_EVERY == 0:
                time.sleep(0.001)
            return None
        self._remembered[hash(line.text)] = None
        if len(self._remembered) > MOST_REMEMBERED:
            del self._remembered[next(iter(self._remembered))]
        self._mark = line.id, line.time
        return Message(*opened, arrived)

    def _wake_the_worker(self) -> None:
        with suppress(RuntimeError):  # The worker has just ended.
            self._loop.call_soon_threadsafe(self._wake)
