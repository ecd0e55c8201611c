"""The inbox's database. Senders and readers write it themselves, so it needs no worker."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import NamedTuple

from agent_notify.errors import UserError
from agent_notify.inbox import flags
from agent_notify.model import session_key
from agent_notify.store import database

FILE = "inbox.db"
MOST_PENDING = 1000
KEPT_FOR = 30 * 86_400  # After its acknowledgement. Before that, a message is kept for ever.

MIGRATIONS = (
    """
    CREATE TABLE messages (
        number INTEGER PRIMARY KEY, id TEXT UNIQUE, sender, request_id, addressed, recipient,
        reply_to, sent_at, read_at, acknowledged_at, text,
        UNIQUE (sender, request_id)
    );
    CREATE INDEX messages_pending ON messages (recipient) WHERE acknowledged_at IS NULL;
    CREATE INDEX messages_by_sender ON messages (sender);
    CREATE INDEX messages_done ON messages (acknowledged_at) WHERE acknowledged_at IS NOT NULL;
    CREATE TABLE nudges (recipient TEXT PRIMARY KEY, since, count, at);
    CREATE TABLE wakes (recipient, at);
    CREATE TABLE agents (agent, id, seen, project, desk, pid, born, PRIMARY KEY (agent, id))
    """,
)


class Letter(NamedTuple):
    """One message. Its sender and recipient are session keys; the command line's is ""."""

    id: str
    sender: str
    request_id: str
    addressed: str  # The recipient as the sender named it.
    recipient: str
    reply_to: str | None
    sent_at: float
    read_at: float | None
    acknowledged_at: float | None
    text: str

    @property
    def state(self) -> str:
        return "acknowledged" if self.acknowledged_at else "read" if self.read_at else "stored"


class Inbox:
    def __init__(self, state: Path) -> None:
        self.state = state
        self.db = database.connect(state / FILE, MIGRATIONS)
        self.db.execute("PRAGMA synchronous = FULL")  # "Stored" has to outlast a power cut.

    def close(self) -> None:
        self.db.close()

    def transaction(self) -> AbstractContextManager[None]:
        return database.transaction(self.db)

    def add(self, letter: Letter) -> Letter:
        """Store `letter` and return it, unless its request id has an earlier one to return."""
        with self.transaction():
            if earlier := self.requested(letter.sender, letter.request_id):
                return earlier
            if self.pending(letter.recipient) >= MOST_PENDING:
                raise UserError(
                    f"The inbox of {letter.addressed!r} is full: {MOST_PENDING:,} messages are "
                    "unacknowledged. Nothing was stored. Send again once it has dealt with some."
                )
            self.db.execute(f"INSERT INTO messages VALUES (NULL{', ?' * len(letter)})", letter)
            query = "INSERT OR IGNORE INTO nudges VALUES (?, ?, 0, 0)"
            self.db.execute(query, (letter.recipient, letter.sent_at))
            self._prune(letter.sent_at - KEPT_FOR)
            for key in filter(None, (letter.sender, letter.recipient)):
                self.flags(key).follow_prompts()
            self.refresh(letter.recipient, flags.NEW)
        return letter

    def read(self, recipient: str, most_bytes: int | None = None) -> list[Letter]:
        """The unacknowledged, oldest first: as many as fit, and never fewer than one."""
        with self.transaction():
            page = self._page(recipient, most_bytes)
            now = time.time()
            query = "UPDATE messages SET read_at = ? WHERE id = ? AND read_at IS NULL"
            self.db.executemany(query, [(now, letter.id) for letter in page])
            self._settle(recipient)
        return page

    def acknowledge(self, ids: Sequence[str], recipient: str | None = None) -> None:
        """All of them, or none. With `recipient`, only its own messages are known."""
        with self.transaction():
            recipients = {self.get(id, recipient).recipient for id in ids}
            query = """
                UPDATE messages SET acknowledged_at = :now, read_at = coalesce(read_at, :now)
                WHERE id = :id AND acknowledged_at IS NULL
            """
            self.db.executemany(query, [{"now": time.time(), "id": id} for id in ids])
            for key in recipients:
                self._settle(key)

    def get(self, id: str, recipient: str | None = None) -> Letter:
        letter = next(self._letters("id = ?", storable(id)), None)
        if not letter or recipient not in (None, letter.recipient):
            whose = "the" if recipient is None else "this session's"
            raise UserError(f"No message in {whose} inbox has the id {id[:40]!r}. Check the id.")
        return letter

    def requested(self, sender: str, request_id: str) -> Letter | None:
        return next(self._letters("sender = ? AND request_id = ?", sender, request_id), None)

    def latest_from(self, sender: str, count: int) -> list[Letter]:
        return list(self._letters("sender = ? ORDER BY number DESC LIMIT ?", sender, count))[::-1]

    def pending(self, recipient: str) -> int:
        query = "SELECT count(*) FROM messages WHERE recipient = ? AND acknowledged_at IS NULL"
        return int(self.db.execute(query, (recipient,)).fetchone()[0])

    def unread(self, recipient: str) -> list[str]:
        """The sender of each message that has not been read."""
        query = """
            SELECT sender FROM messages
            WHERE recipient = ? AND acknowledged_at IS NULL AND read_at IS NULL
        """
        return [sender for (sender,) in self.db.execute(query, (recipient,))]

    def flags(self, key: str) -> flags.Flags:
        return flags.Flags(str(self.state), key)

    def refresh(self, recipient: str, *raised: str) -> None:
        """Inside a transaction. Bring the flags up to date, and raise these if there is mail."""
        own = self.flags(recipient)
        if count := self.pending(recipient):
            for flag in (flags.PENDING, *raised):
                own.put(flag, flags.nudge(count))
        else:
            own.take(flags.PENDING)

    def _settle(self, recipient: str) -> None:
        self.refresh(recipient)
        if not self.unread(recipient):
            self.db.execute("DELETE FROM nudges WHERE recipient = ?", (recipient,))
            for flag in (flags.NEW, flags.WAKE):
                self.flags(recipient).take(flag)

    def _page(self, recipient: str, most_bytes: int | None) -> list[Letter]:
        where = "recipient = ? AND acknowledged_at IS NULL ORDER BY number"
        page: list[Letter] = []
        size = 0
        for letter in self._letters(where, recipient):
            size += len(letter.text.encode()) + 200  # Its id, sender and time.
            if page and most_bytes and size > most_bytes:
                break
            page.append(letter)
        return page

    def _prune(self, before: float) -> None:
        self.db.execute("DELETE FROM messages WHERE acknowledged_at < ?", (before,))
        self.db.execute("DELETE FROM wakes WHERE at < ?", (before,))
        silent = self.db.execute("SELECT agent, id FROM agents WHERE seen < ?", (before,))
        for agent, id in silent.fetchall():
            if not self.pending(key := session_key(agent, id)):
                self.db.execute("DELETE FROM agents WHERE agent = ? AND id = ?", (agent, id))
                self.flags(key).take(flags.PROMPTED)

    def _letters(self, where: str, *values: object) -> Iterator[Letter]:
        query = f"SELECT {', '.join(Letter._fields)} FROM messages WHERE {where}"
        with closing(self.db.execute(query, values)) as rows:
            yield from map(Letter._make, rows)


def new_id() -> str:
    return os.urandom(8).hex()


def storable(text: str) -> str:
    """SQLite takes no lone surrogate, which JSON and a command line can both produce."""
    return text.encode(errors="replace").decode()
