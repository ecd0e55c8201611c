"""Reads the spool, and hands events to the tracker and queries to the part that answers them."""

import logging
import os
import sqlite3

from agent_notify import files
from agent_notify.core.events import Event, Origin
from agent_notify.spool import records
from agent_notify.spool.reading import Record, is_from_a_newer_release, read
from agent_notify.spool.records import Spool
from agent_notify.store.history import History
from agent_notify.store.stored_json import build
from agent_notify.text import clean
from agent_notify.worker.locator import Locator
from agent_notify.worker.log import Log
from agent_notify.worker.queries import Queries
from agent_notify.worker.tasks import Tasks
from agent_notify.worker.tracker import Tracker
from agent_notify.worker.unread import UnreadMessages

LOST = "Some events were dropped: the disk was full, or thousands waited for a stopped worker."
# The terminal is looked for at these events, and not at those that come with every tool call.
_LOCATING = (
    "session_started", "prompted", "resumed", "request_opened", "request_hinted", "turn_ended",
)  # fmt: skip


class Superseded(Exception):
    """A newer release wrote a record. The argument is the Python that runs it."""


class SpoolSource:
    def __init__(
        self,
        spool: Spool,
        history: History,
        tracker: Tracker,
        queries: Queries,
        unread: UnreadMessages,
        locator: Locator,
        log: Log,
        tasks: Tasks,
    ) -> None:
        self._spool, self._history, self._tracker, self._queries = spool, history, tracker, queries
        self._unread, self._locator, self._log, self._tasks = unread, locator, log, tasks
        self._had_records = False

    def tick(self, now: float) -> None:
        """An event is deleted once it is in the history, and a query before it is acted on."""
        pending = {path: read(path) for path in self._spool.pending()}
        self._had_records = bool(pending)
        if not pending:
            return
        for record in pending.values():
            if is_from_a_newer_release(record):
                raise Superseded(record["python"])
        events = {path: record for path, record in pending.items() if "query" not in record}
        with self._history.transaction():
            if files.delete(self._spool.lost):
                self._log.problem(LOST)
            for path, record in events.items():
                self._take_or_drop(path, record)
        for path, record in pending.items():
            if files.delete(path) and "query" in record:
                self._tasks.start(self._answer(path, record))

    def needs_the_worker(self) -> bool:
        return self._had_records

    def _take_or_drop(self, path: str, record: Record) -> None:
        try:
            self._take(path, record)
        except sqlite3.OperationalError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
            logging.exception("Unusable record")
            self._log.problem("A damaged file in the spool was dropped.")

    def _take(self, path: str, record: Record) -> None:
        if "problem" in record:
            log = self._log.problem_hourly if record.get("repeats") else self._log.problem
            log(clean(record["problem"]))
            return
        if "messages_read" in record:
            self._unread.withdraw(record["messages_read"])
            return
        event = build(Event, record["event"])
        for name in ("agent", "session", "turn", "id", "key"):
            setattr(event, name, clean(getattr(event, name)))
        event.session = event.session or "unnamed"
        if event.alone:  # Only an id keeps it from being told twice if it is read again.
            event.id = event.id or os.path.basename(path).removesuffix(".json")
        session = self._tracker.take(event, build(Origin, record["origin"]), record["installed"])
        if session and event.type in _LOCATING:
            at_prompt = event.type == "prompted"
            self._locator.locate(session.key, session.origin, session.cwd, at_prompt)

    async def _answer(self, path: str, record: Record) -> None:
        reply = await self._queries.answer(record["query"], build(Origin, record["origin"]))
        records.write(records.reply_to(path), reply)


def refuse_queries(spool: Spool, why: str) -> None:
    for path in spool.pending():
        if "query" in read(path) and files.delete(path):
            records.write(records.reply_to(path), {"error": why})
