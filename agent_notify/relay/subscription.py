"""Reads one topic of the relay, and passes on only the messages that are ours."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any, NamedTuple

from agent_notify.channels import http
from agent_notify.channels.ntfy.client import Client, Line
from agent_notify.channels.ntfy.connection import Connection
from agent_notify.relay import server, wire
from agent_notify.relay.pairings import Pairing
from agent_notify.relay.wire import Direction

LATE_AFTER = 10.0  # A connection can outlive a sleep, and then brings what has waited in it.
OVERLAP = 60  # Messages reach the cache in another order than they reach a reader.
REST_EVERY = 20  # After this many messages that are not ours, the worker's own thread gets a turn.


class Message(NamedTuple):
    pairing: Pairing
    content: dict[str, Any]
    arrived: float  # This is when it reached the server, by our clock.
    is_missed: bool = False  # This machine slept at that time.
    is_cached: bool = False  # It came before this connection was made.


class Batch(NamedTuple):
    """One new message or, on connecting, all that were missed."""

    messages: list[Message]
    is_after_a_break: bool = False
    is_cache_lost: bool = False  # The server no longer has what it had, so more may be missing.
    mark: tuple[str, float] | None = None  # This is the id and time of its last message.


class Subscription(Connection):
    def __init__(
        self,
        pairings: list[Pairing],
        direction: Direction,
        network: Mapping[str, str],
        wake: Callable[[], None],
        mark: tuple[str, float] | None = None,
    ) -> None:
        """The pairings share a topic. It is read from `mark` on, or else from its start."""
        self.batches: deque[Batch] = deque()
        self.set_pairings(pairings)
        self._direction = direction
        self._mark = mark
        self._strangers = 0
        super().__init__(network, wake)

    def set_pairings(self, pairings: list[Pairing]) -> None:
        self._known = {each.machine: each for each in pairings}
        # There is one for each token. The newest comes first, as the likeliest to hold.
        self._readers = list({each.token: each for each in reversed(pairings)}.values())

    def _read(self, is_after_a_break: bool) -> None:
        """One pairing whose token is refused must not keep the others from being heard."""
        readers = self._readers
        for reader in readers:
            try:
                self._read_as(reader, is_after_a_break)
                return
            except http.Failed as failure:
                if failure.outcome.reason != "unauthorized" or reader is readers[-1]:
                    raise

    def _read_as(self, reader: Pairing, is_after_a_break: bool) -> None:
        """The stream is opened before the cache is read, so that nothing falls between the two."""
        with closing(self._client(reader).lines(self._topic(reader))) as stream:
            if not (opening := next(stream, None)):
                return
            lead = time.time() - opening.time
            missed = self._missed(reader, lead)
            self.batches.append(missed._replace(is_after_a_break=is_after_a_break))
            self._note_connected()
            for line in stream:
                is_late = time.time() - (line.time + lead) > LATE_AFTER
                if message := self._open(line, line.time + lead if is_late else time.time()):
                    message = message._replace(is_missed=is_late)
                    self.batches.append(Batch([message], mark=self._mark))
                    self._wake_the_worker()

    def _topic(self, reader: Pairing) -> str:
        return reader.up if self._direction == "up" else reader.down

    def _client(self, reader: Pairing) -> Client:
        return self._own(server.client_of(reader, {}))

    def _missed(self, reader: Pairing, lead: float) -> Batch:
        """`lead` is how far our clock is ahead of the server's."""
        mark = self._mark
        messages = []
        since = str(int(mark[1]) - OVERLAP) if mark else "all"
        is_cache_lost = mark is not None
        remembered = self._remembered.copy()
        try:
            for line in self._client(reader).backlog(self._topic(reader), since):
                is_cache_lost = is_cache_lost and mark != (line.id, line.time)
                if message := self._open(line, min(line.time + lead, time.time())):
                    messages.append(message._replace(is_missed=self._has_slept, is_cached=True))
        except http.Failed:
            # None of these has been passed on, so the next try must take them for new.
            self._mark = mark
            self._remembered = remembered
            raise
        if is_cache_lost and self._mark == mark:
            self._mark = None
        return Batch(messages, is_cache_lost=is_cache_lost, mark=self._mark)

    def _open(self, line: Line, arrived: float) -> Message | None:
        is_new = line.event == "message" and hash(line.text) not in self._remembered
        if not (opened := is_new and wire.unseal(self._known, self._direction, line.text)):
            self._strangers += 1
            if self._strangers % REST_EVERY == 0:
                time.sleep(0.001)
            return None
        self._remember(hash(line.text))
        self._mark = line.id, line.time
        return Message(*opened, arrived)
