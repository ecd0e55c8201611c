"""What comes in through the spool: events and queries."""

import logging
import os
import sqlite3
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from agent_notify import files
from agent_notify.core.events import Event, Origin
from agent_notify.core.session import Session
from agent_notify.spool import records
from agent_notify.spool.reading import Record, is_newer, read
from agent_notify.spool.records import Spool
from agent_notify.store.history import History
from agent_notify.store.stored_json import build
from agent_notify.system import programs
from agent_notify.text import clean
from agent_notify.worker.locator import Locator
from agent_notify.worker.log import Log
from agent_notify.worker.secrets import Secrets
from agent_notify.worker.tasks import Tasks

LOST = "Some events were dropped: the disk was full, or thousands waited for a stopped worker."
# The terminal is looked for at these events, and not at those that come with every tool call.
_LOCATING = (
    "session_started", "prompted", "resumed", "request_opened", "request_hinted", "turn_ended",
)  # fmt: skip

Reply = Callable[[dict[str, Any], Origin], Awaitable[dict[str, Any]]]


class Superseded(Exception):
    """A newer release wrote a record. The argument is the Python that runs it."""


@dataclass
class SpoolIntake:
    """Hands events to the tracker, and queries to the part that replies to them."""

    _spool: Spool
    _history: History
    _take_event: Callable[[Event, Origin, bool], Session | None]
    _locator: Locator
    _secrets: Secrets
    _log: Log
    _tasks: Tasks
    _replies: Mapping[str, Reply]  # These are by the name of the query.
    _on_request: Callable[[Session, Event], None]
    _on_messages_read: Callable[[str], None]

    def __post_init__(self) -> None:
        self._had_records = False
        self._rolled_back: set[str] = set()

    def tick(self, now: float) -> None:
        """An event is deleted once it is in the history, and a query before it is acted on."""
        pending = {path: read(path) for path in self._spool.pending()}
        self._had_records = bool(pending)
        if not pending:
            return
        for record in pending.values():
            if is_newer(record.get("release")):
                self._hand_over(str(record.get("python")))
        if files.delete(self._spool.lost):
            self._log.problem(LOST)
        for path, record in pending.items():
            if "query" not in record:
                self._take_or_drop(path, record)
                files.delete(path)
        for path, record in pending.items():
            if "query" in record and files.delete(path):
                self._tasks.start(self._reply(path, record))

    def needs_the_worker(self) -> bool:
        return self._had_records

    def _hand_over(self, python: str) -> None:
        """The Python that wrote a record is asked, since its release may have been rolled back."""
        if python not in self._rolled_back:
            with suppress(OSError, ValueError):
                command = (python, "-E", "-P", "-m", "agent_notify", "--version")
                if is_newer(programs.run(*command, within=10)[1].rpartition(" ")[2]):
                    raise Superseded(python)
            self._rolled_back.add(python)
            self._spool.note_trouble("rollback")

    def _take_or_drop(self, path: str, record: Record) -> None:
        try:
            self._take(path, record)
        except sqlite3.DatabaseError:
            raise
        except Exception:
            logging.exception("Unusable record")
            self._log.problem("A damaged file in the spool was dropped.")

    def _take(self, path: str, record: Record) -> None:
        if "problem" in record:
            log = self._log.problem_hourly if record.get("repeats") else self._log.problem
            log(clean(record["problem"]))
            return
        if "messages_read" in record:
            self._on_messages_read(record["messages_read"])
            return
        origin = build(Origin, record["origin"])
        if "hello" in record:
            self._secrets.note_names(origin.secrets)
            return
        event = build(Event, record["event"])
        for name in ("agent", "session", "turn", "id", "key"):
            setattr(event, name, clean(getattr(event, name)))
        event.session = event.session or "unnamed"
        if event.alone:  # Only an id keeps it from being told twice if it is read again.
            event.id = event.id or os.path.basename(path).removesuffix(".json")
        session = self._take_event(event, origin, record["installed"])
        if session:
            self._secrets.note(session.key, origin.secrets)
        if event.type == "request_opened":
            self._on_request(session or Session(event.agent, event.session), event)
        if session and event.type in _LOCATING:
            at_prompt = event.type == "prompted"
            self._locator.locate(session.key, session.origin, session.cwd, at_prompt)

    async def _reply(self, path: str, record: Record) -> None:
        query = record["query"]
        origin = build(Origin, record["origin"])
        self._secrets.note_names(origin.secrets)
        reply = await self._replies[query["name"]](query, origin)
        records.write(records.reply_to(path), reply)


def refuse_queries(spool: Spool, why: str) -> None:
    for path in spool.pending():
        if "query" in read(path) and files.delete(path):
            records.write(records.reply_to(path), {"error": why})
