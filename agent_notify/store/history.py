"""Sessions, notifications and their receipts, shared by every worker and read by the commands."""

import json
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from agent_notify.model import Delivery, Notice, Origin, Snooze
from agent_notify.session import Request, Session, Wait
from agent_notify.store import database

FILE = "history.db"
DAY = 86_400
KEPT_FOR = 30 * DAY
IDS_KEPT_FOR = 7 * DAY
MOST_NOTICES = 200_000
NEVER_STORED = ("cwd", "transcript", "home", "arguments", "wants_title")

MIGRATIONS = (
    """
    CREATE TABLE sessions (key TEXT PRIMARY KEY, agent, updated, ended, data);
    CREATE INDEX sessions_live ON sessions (ended, updated);
    CREATE INDEX sessions_by_agent ON sessions (agent, updated);
    CREATE TABLE seen (scope, id, at, PRIMARY KEY (scope, id)) WITHOUT ROWID;
    CREATE INDEX seen_by_age ON seen (at);
    CREATE TABLE notices (
        number INTEGER PRIMARY KEY, token TEXT UNIQUE, at, scope, request_id, kind, data
    );
    CREATE INDEX notices_by_age ON notices (at);
    CREATE INDEX notices_by_request ON notices (scope, request_id);
    CREATE TABLE deliveries (
        token TEXT REFERENCES notices (token) ON DELETE CASCADE, channel, desk, target, due,
        status, reason, explanation, handle, attempts, UNIQUE (token, channel)
    );
    CREATE INDEX deliveries_due ON deliveries (desk, due) WHERE due IS NOT NULL;
    CREATE TABLE places (name TEXT PRIMARY KEY, at, data);
    CREATE INDEX places_by_age ON places (at);
    CREATE TABLE snoozes (scope TEXT PRIMARY KEY, until, everything)
    """,
)


class History:
    def __init__(self, state: Path) -> None:
        self.db = database.connect(state / FILE, MIGRATIONS)
        self.db.execute("PRAGMA foreign_keys = ON")

    def transaction(self) -> AbstractContextManager[None]:
        return database.transaction(self.db)

    def save_session(self, session: Session) -> None:
        fields = {name: value for name, value in vars(session).items() if name not in NEVER_STORED}
        row = (session.key, session.agent, session.updated, session.ended, _dump(fields))
        self.db.execute("REPLACE INTO sessions VALUES (?, ?, ?, ?, ?)", row)

    def session(self, key: str) -> Session | None:
        return next(iter(self._sessions("key = ?", key)), None)

    def sessions(self) -> list[Session]:
        return self._sessions("1")

    def unended_sessions(self) -> list[Session]:
        return self._sessions("ended = 0 ORDER BY updated")

    def recently_ended_sessions(self, now: float) -> list[Session]:
        return self._sessions("ended = 1 AND updated > ?", now - 600)

    def last_event(self, agent: str) -> float | None:
        query = "SELECT max(updated) FROM sessions WHERE agent = ?"
        last: float | None = self.db.execute(query, (agent,)).fetchone()[0]
        return last

    def is_new(self, scope: str, request_id: str, now: float) -> bool:
        """Note a request id, and say whether this is its first time in seven days."""
        query = """
            INSERT INTO seen VALUES (?, ?, ?)
            ON CONFLICT (scope, id) DO UPDATE SET at = excluded.at WHERE at < ?
        """
        return self.db.execute(query, (scope, request_id, now, now - IDS_KEPT_FOR)).rowcount > 0

    def save_notice(self, notice: Notice, deliveries: Iterable[Delivery] = ()) -> None:
        self.db.execute(
            "INSERT INTO notices VALUES (NULL, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (token) DO UPDATE SET data = excluded.data",
            (notice.token, notice.at, notice.scope, notice.request_id, notice.kind, _dump(notice)),
        )
        for delivery in deliveries:
            self.save_delivery(delivery)

    def notice(self, token: str) -> Notice | None:
        return next(iter(self._notices("token = ?", token)), None)

    def latest_notices(self, count: int) -> list[Notice]:
        return self._notices("1 ORDER BY number DESC LIMIT ?", count)[::-1]

    def notices_named(self, scope: str, request_id: str, now: float) -> list[Notice]:
        since = now - IDS_KEPT_FOR
        return self._notices("scope = ? AND request_id = ? AND +at > ?", scope, request_id, since)

    def count_sent(self, scope: str, kinds: tuple[str, ...], since: float, until: float) -> int:
        """How many notices of these kinds went out, may have, or are about to."""
        query = """
            SELECT count(DISTINCT token) FROM notices JOIN deliveries USING (token)
            WHERE at BETWEEN ? AND ? AND +scope = ? AND kind IN (SELECT value FROM json_each(?))
            AND status NOT IN ('suppressed', 'rejected')
        """
        return int(self.db.execute(query, (since, until, scope, json.dumps(kinds))).fetchone()[0])

    def save_delivery(self, delivery: Delivery) -> None:
        self.db.execute(
            """
            INSERT INTO deliveries VALUES (:token, :channel, :desk, :target, :due, :status,
                :reason, :explanation, :handle, :attempts)
            ON CONFLICT (token, channel) DO UPDATE
            SET (target, due, status, reason, explanation, handle, attempts)
                = (:target, :due, :status, :reason, :explanation, :handle, :attempts)
            """,
            vars(delivery),
        )

    def deliveries(self, token: str) -> list[Delivery]:
        rows = self.db.execute("SELECT * FROM deliveries WHERE token = ? ORDER BY rowid", (token,))
        return [Delivery(*row) for row in rows]

    def unfinished(self, desk: str) -> list[Delivery]:
        query = "SELECT * FROM deliveries WHERE desk = ? AND due IS NOT NULL ORDER BY +rowid"
        return [Delivery(*row) for row in self.db.execute(query, (desk,))]

    def save_place(self, name: str, terminal: object, now: float) -> None:
        self.db.execute("REPLACE INTO places VALUES (?, ?, ?)", (name, now, _dump(terminal)))

    def place(self, name: str) -> dict[str, Any]:
        """The fields of a `focus.Terminal`."""
        row = self.db.execute("SELECT data FROM places WHERE name = ?", (name,)).fetchone()
        return dict(json.loads(row[0])) if row else {}

    def snooze(self, snooze: Snooze) -> None:
        self.db.execute("REPLACE INTO snoozes VALUES (?, ?, ?)", snooze)

    def end_snoozes(self, scope: str) -> None:
        self.db.execute("DELETE FROM snoozes WHERE ? IN ('', scope)", (scope,))

    def snoozes(self, now: float) -> list[Snooze]:
        rows = self.db.execute("SELECT * FROM snoozes WHERE until > ?", (now,))
        return [Snooze(scope, until, bool(everything)) for scope, until, everything in rows]

    def prune(self, now: float) -> None:
        old = (now - KEPT_FOR,)
        with self.transaction():
            self.db.execute("DELETE FROM notices WHERE at < ?", old)
            self.db.execute(
                "DELETE FROM notices WHERE number <= (SELECT max(number) FROM notices) - ?",
                (MOST_NOTICES,),
            )
            self.db.execute("DELETE FROM sessions WHERE ended IN (0, 1) AND updated < ?", old)
            self.db.execute("DELETE FROM places WHERE at < ?", old)
            self.db.execute("DELETE FROM snoozes WHERE until < ?", old)
            self.db.execute("DELETE FROM seen WHERE at < ?", (now - IDS_KEPT_FOR,))

    def _sessions(self, where: str, *values: object) -> list[Session]:
        rows = self.db.execute(f"SELECT data FROM sessions WHERE {where}", values)
        return [_session(json.loads(data)) for (data,) in rows]

    def _notices(self, where: str, *values: object) -> list[Notice]:
        rows = self.db.execute(f"SELECT data FROM notices WHERE {where}", values)
        return [Notice(**json.loads(data)) for (data,) in rows]


def _dump(value: object) -> str:
    return json.dumps(value, default=vars, separators=(",", ":"))


def _session(fields: dict[str, Any]) -> Session:
    fields["origin"] = Origin(**fields["origin"])
    fields["wait"] = fields["wait"] and Wait(**fields["wait"])
    fields["requests"] = {key: Request(**request) for key, request in fields["requests"].items()}
    wait = fields["wait"]
    for request in fields["requests"].values():
        if wait and not request.kind:  # Release 0.1.0 kept these on the wait alone.
            request.id, request.kind, request.text = wait.id, wait.kind, wait.text
    return Session(**fields)
