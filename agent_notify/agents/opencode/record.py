"""The database of OpenCode or Kilo. V1 has a row for each part, and V2 for each message."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress

from agent_notify.agents import records
from agent_notify.agents.records import PROMPT, Entry
from agent_notify.core.session import Session
from agent_notify.fields import items, pick, text

_LATEST = "AND length(data) < 1000000 ORDER BY time_created DESC, id DESC LIMIT 50"
_V1_MESSAGES = f"SELECT id, data FROM message WHERE session_id = ? {_LATEST}"
_V1_PARTS = f"SELECT id, data FROM part WHERE message_id = ? {_LATEST}"
_V2_MESSAGES = f"SELECT type, data FROM session_message WHERE session_id = ? {_LATEST}"


def entries(session: Session) -> Iterator[Entry]:
    data = records.folder(session, "XDG_DATA_HOME", ".local/share") / session.agent
    own = records.asker(session) or session.id
    for path in data.absolute().glob(f"{session.agent}*.db"):  # Each release channel has its own.
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=1)) as db:
            for role, message in _rows(db, _V2_MESSAGES, own):
                if role in ("user", "assistant"):
                    yield from _entries(role, message, items(message, "content")[::-1])
            for message_id, message in _rows(db, _V1_MESSAGES, own):
                parts = [part for _, part in _rows(db, _V1_PARTS, message_id)]
                yield from _entries(text(message, "role"), message, parts)


def _rows(db: sqlite3.Connection, query: str, value: str) -> Iterator[tuple[str, object]]:
    with suppress(sqlite3.OperationalError):  # Each version lacks the other's tables.
        for name, data in db.execute(query, (value,)).fetchall():
            yield name, json.loads(data)


def _entries(role: str, message: object, parts: list[object]) -> Iterator[Entry]:
    if role == "user":
        yield PROMPT
        return
    yield records.message(pick(message, "error", "data") or pick(message, "error"), "message")
    for part in parts:
        if text(part, "type") == "text":
            yield records.message(part, "text")
        elif text(part, "state", "status") in ("pending", "running"):
            tool = text(part, "tool") or text(part, "name")
            call = text(part, "callID") or text(part, "id")
            yield Entry("call", tool, call, pick(part, "state", "input"))
