"""Reads the spool, and hands each record to the part that deals with it."""

import json
import logging
import os
import sqlite3
from contextlib import suppress
from functools import partial
from typing import Any

from agent_notify import __version__, spool
from agent_notify.model import Event, Origin
from agent_notify.text import clean
from agent_notify.worker.context import Context
from agent_notify.worker.requests import Requests
from agent_notify.worker.tracker import Tracker

Json = dict[str, Any]
LITTER_AFTER = 600
LOST = "Some events were dropped: the disk was full, or thousands waited for a stopped worker."


class Superseded(Exception):
    """A newer release wrote a record. The argument is the Python that runs it."""


class Intake:
    def __init__(self, context: Context, tracker: Tracker, requests: Requests) -> None:
        self.context, self.tracker, self.requests = context, tracker, requests
        self.places = requests.screen.places

    def take(self, paths: list[str]) -> None:
        """Events are deleted once they are in the history; requests, before they are acted on."""
        records = {path: read(path) for path in paths}
        for record in records.values():
            if _is_newer(record):
                raise Superseded(record["python"])
        requests = {path: records.pop(path) for path in paths if "request" in records[path]}
        with self.context.history.transaction():
            if spool.take(spool.Spool(self.context.state, self.context.desk).lost):
                self.context.report(LOST)
            for path, record in records.items():
                try:
                    self._event(path, record)
                except sqlite3.OperationalError:
                    raise
                except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
                    logging.exception("Unusable record")
                    self.context.report("A damaged file in the spool was dropped.")
        for path in records:
            spool.take(path)
        for path, record in requests.items():
            if spool.take(path):
                self.places.tasks.start(self._answer(path, record))

    def _event(self, path: str, record: Json) -> None:
        if "problem" in record:
            report = self.context.report_hourly if record.get("repeats") else self.context.report
            report(clean(record["problem"]))
            return
        event = Event(**record["event"])
        for name in ("agent", "session", "turn", "id", "key"):
            setattr(event, name, clean(getattr(event, name)))
        event.session = event.session or "unnamed"
        if event.alone:  # Its only guard against being read again after a crash.
            event.id = event.id or os.path.basename(path).removesuffix(".json")
        session = self.tracker.take(event, Origin(**record["origin"]), record["installed"])
        if session and event.type in ("start", "prompt", "resume", "ask", "echo", "finish"):
            self.places.locate(session.key, session.origin, session.cwd, event.type == "prompt")

    async def _answer(self, path: str, record: Json) -> None:
        reply = partial(spool.write, spool.reply_to(path))
        await self.requests.answer(record["request"], Origin(**record["origin"]), reply)


def read(path: str) -> Json:
    """A record, or {} for a file that is none."""
    try:
        with open(path, "rb") as file:
            record = json.loads(file.read(1 << 20))
    except (OSError, ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def refuse_requests(queue: spool.Spool, why: str) -> None:
    for path in queue.pending():
        if "request" in read(path) and spool.take(path):
            spool.write(spool.reply_to(path), {"error": why})


def sweep(queue: spool.Spool, now: float) -> None:
    """Delete the drafts and replies that killed processes left."""
    for entry in os.scandir(queue.records):
        with suppress(OSError):
            if not entry.name.endswith(".json") and now - entry.stat().st_mtime > LITTER_AFTER:
                os.unlink(entry)


def _is_newer(record: Json) -> bool:
    try:
        theirs, ours = ([*map(int, v.split("."))] for v in (record["release"], __version__))
        return theirs > ours and os.path.exists(record["python"])
    except (LookupError, ValueError, AttributeError, TypeError):
        return False
