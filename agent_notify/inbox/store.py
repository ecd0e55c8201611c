"""The inbox's database. Senders and readers write it themselves, so it needs no worker."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import NamedTuple

from agent_notify.core.session import Session, session_key
from agent_notify.errors import UserError
from agent_notify.inbox import flags
from agent_notify.spool import markers
from agent_notify.spool.records import Spool
from agent_notify.store import database

FILE = "inbox.db"
MOST_PENDING = 1000
KEPT_FOR = 30 * 86_400  # This counts from its acknowledgement, before which a message always stays.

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


class Message(NamedTuple):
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


class Unread(NamedTuple):
    """A recipient whose messages are followed up, until they are read or the user is told."""

    recipient: str
    since: float
    nudges: int
    nudged_at: float


class Inbox:
    def __init__(self, state: Path, patience: float = 10.0) -> None:
        """`patience` is how long to wait for another process that holds the database."""
        self.state = state
        self.db = database.connect(state / FILE, MIGRATIONS)
        self.db.execute("PRAGMA synchronous = FULL")  # "Stored" has to outlast a power cut.
        self.db.execute(f"PRAGMA busy_timeout = {round(patience * 1000)}")

    def close(self) -> None:
        self.db.close()

    def transaction(self) -> AbstractContextManager[None]:
        return database.transaction(self.db)

    def add(self, message: Message) -> Message:
        """Store `message` and return it, unless its request id has an earlier one to return."""
        with self.transaction():
            if earlier := self.requested(message.sender, message.request_id):
                return earlier
            if self.pending(message.recipient) >= MOST_PENDING:
                raise UserError(
                    f"The inbox of {message.addressed!r} is full: {MOST_PENDING:,} messages are "
                    "unacknowledged. Nothing was stored. Send again once it has dealt with some."
                )
            query = "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            self.db.execute(query, message)
            query = "INSERT OR IGNORE INTO nudges VALUES (?, ?, 0, 0)"
            self.db.execute(query, (message.recipient, message.sent_at))
            self._prune(message.sent_at - KEPT_FOR)
            for key in filter(None, (message.sender, message.recipient)):
                self.flags(key).follow_prompts()
            self.refresh(message.recipient, flags.NEW)
        return message

    def read(self, recipient: str, most_bytes: int | None = None) -> list[Message]:
        """The unacknowledged, oldest first: as many as fit, and never fewer than one."""
        with self.transaction():
            page = self._page(recipient, most_bytes)
            now = time.time()
            query = "UPDATE messages SET read_at = ? WHERE id = ? AND read_at IS NULL"
            self.db.executemany(query, [(now, message.id) for message in page])
            self._after_reading(recipient)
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
                self._after_reading(key)

    def get(self, id: str, recipient: str | None = None) -> Message:
        message = next(self._messages("id = ?", storable(id)), None)
        if not message or recipient not in (None, message.recipient):
            whose = "the" if recipient is None else "this session's"
            raise UserError(f"No message in {whose} inbox has the id {id[:40]!r}. Check the id.")
        return message

    def requested(self, sender: str, request_id: str) -> Message | None:
        return next(self._messages("sender = ? AND request_id = ?", sender, request_id), None)

    def latest_from(self, sender: str, count: int) -> list[Message]:
        return list(self._messages("sender = ? ORDER BY number DESC LIMIT ?", sender, count))[::-1]

    def pending(self, recipient: str) -> int:
        query = "SELECT count(*) FROM messages WHERE recipient = ? AND acknowledged_at IS NULL"
        return int(self.db.execute(query, (recipient,)).fetchone()[0])

    def unread_senders(self, recipient: str) -> list[str]:
        """The sender of each message that has not been read."""
        query = """
            SELECT sender FROM messages
            WHERE recipient = ? AND acknowledged_at IS NULL AND read_at IS NULL
        """
        return [sender for (sender,) in self.db.execute(query, (recipient,))]

    def note_session(self, session: Session) -> None:
        """Keep `session` addressable, even if its hooks do not run or the history lets it go."""
        query = """
            INSERT INTO agents VALUES (:agent, :id, :updated, :project, :login, :pid, :start)
            ON CONFLICT (agent, id) DO UPDATE
            SET (seen, project, desk, pid, born) = (:updated, :project, :login, :pid, :start)
            WHERE seen < :updated
        """
        self.db.execute(query, vars(session) | {"start": session.process_start})

    def noted_sessions(self, key: str = "") -> list[Session]:
        """All of them, or the one with this key."""
        where = "agent = :agent AND id = :id" if key else "1"
        agent, _, id = key.partition(":")
        rows = self.db.execute(f"SELECT * FROM agents WHERE {where}", {"agent": agent, "id": id})
        return [
            Session(agent, id, seen, project=project, login=login, pid=pid, process_start=start)
            for agent, id, seen, project, login, pid, start in rows
        ]

    def to_follow_up(self) -> list[Unread]:
        return [Unread(*row) for row in self.db.execute("SELECT * FROM nudges")]

    def end_follow_up(self, unread: Unread) -> None:
        query = "DELETE FROM nudges WHERE recipient = ? AND since = ?"
        self.db.execute(query, (unread.recipient, unread.since))

    def count_nudge(self, recipient: str, now: float, wakes: bool) -> bool:
        """Call this in a transaction. It returns False if the messages have just been read."""
        query = "UPDATE nudges SET count = count + 1, at = ? WHERE recipient = ?"
        if not self.db.execute(query, (now, recipient)).rowcount:
            return False
        if wakes:
            self.db.execute("INSERT INTO wakes VALUES (?, ?)", (recipient, now))
        return True

    def wakes_since(self, recipient: str, since: float) -> int:
        query = "SELECT count(*) FROM wakes WHERE recipient = ? AND at > ?"
        return int(self.db.execute(query, (recipient, since)).fetchone()[0])

    def flags(self, key: str) -> flags.Flags:
        return flags.Flags(str(self.state), key)

    def refresh(self, recipient: str, *raised: str) -> None:
        """Call this in a transaction. It updates the flags, and raises these if any is pending."""
        own = self.flags(recipient)
        if count := self.pending(recipient):
            for flag in (flags.PENDING, *raised):
                own.put(flag, flags.nudge(count))
            if flags.NEW in raised:
                markers.put(self.state, markers.MESSAGES)
        else:
            own.take(flags.PENDING)

    def _after_reading(self, recipient: str) -> None:
        self.refresh(recipient)
        if not self.unread_senders(recipient):
            self.db.execute("DELETE FROM nudges WHERE recipient = ?", (recipient,))
            for flag in (flags.NEW, flags.WAKE):
                self.flags(recipient).take(flag)
            self._withdraw_the_banner(recipient)

    def _withdraw_the_banner(self, recipient: str) -> None:
        own = self.flags(recipient)
        if (login := own.read(flags.TOLD)) and own.take(flags.TOLD):
            with suppress(OSError):  # The messages are read whether or not their banner goes.
                spool = Spool(self.state, login)
                spool.put({"messages_read": recipient})
                spool.wake_or_start()

    def _page(self, recipient: str, most_bytes: int | None) -> list[Message]:
        where = "recipient = ? AND acknowledged_at IS NULL ORDER BY number"
        page: list[Message] = []
        size = 0
        for message in self._messages(where, recipient):
            size += len(message.text.encode()) + 200  # Its id, sender and time.
            if page and most_bytes and size > most_bytes:
                break
            page.append(message)
        return page

    def _prune(self, before: float) -> None:
        self.db.execute("DELETE FROM messages WHERE acknowledged_at < ?", (before,))
        self.db.execute("DELETE FROM wakes WHERE at < ?", (before,))
        silent = self.db.execute("SELECT agent, id FROM agents WHERE seen < ?", (before,))
        for agent, id in silent.fetchall():
            if not self.pending(key := session_key(agent, id)):
                self.db.execute("DELETE FROM agents WHERE agent = ? AND id = ?", (agent, id))
                self.flags(key).take(flags.PROMPTED)

    def _messages(self, where: str, *values: object) -> Iterator[Message]:
        query = f"SELECT {', '.join(Message._fields)} FROM messages WHERE {where}"
        with closing(self.db.execute(query, values)) as rows:
            yield from map(Message._make, rows)


def new_id() -> str:
    return os.urandom(8).hex()


def storable(text: str) -> str:
    """SQLite takes no lone surrogate, which JSON and a command line can both produce."""
    return text.encode(errors="replace").decode()
