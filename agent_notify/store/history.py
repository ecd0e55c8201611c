"""Sessions, notifications and their receipts, shared by every worker and read by the commands."""

import json
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from agent_notify import files
from agent_notify.core.events import KINDS
from agent_notify.core.notices import NEVER, Delivery, Notice, Snooze
from agent_notify.core.session import Session, remember
from agent_notify.core.settings import Scope
from agent_notify.core.terminal import Terminal
from agent_notify.store import database, stored_json

FILE = "history.db"
BAD_ROWS = "history.bad-rows"
DAY = 86_400
KEPT_FOR = 30 * DAY
IDS_KEPT_FOR = 7 * DAY
MOST_NOTICES = 200_000
MOST_TEXTS = 5000

T = TypeVar("T")

# The column `desk` holds a login, and the table `places` holds terminals.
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
_QUEUE_BANNERS = """
    UPDATE deliveries
    SET desk = :new, due = :now, status = 'queued', reason = '', explanation = '', handle = ''
    WHERE +desk = :old AND channel = 'desktop'
"""
_OPEN = "token IN (SELECT value FROM json_each(:open))"


class History:
    def __init__(self, state: Path) -> None:
        self.state = state
        self.db = database.connect(state / FILE, MIGRATIONS)
        self.db.execute("PRAGMA foreign_keys = ON")
        self._identity = files.identity(state / FILE)
        # The text of a request is in no file. These are the blocked notices that have some.
        self._with_text: dict[str, Notice] = {}

    def is_replaced(self) -> bool:
        """Whether the file that this has open was deleted, or another put in its place."""
        return files.identity(self.state / FILE) != self._identity

    def transaction(self) -> AbstractContextManager[None]:
        return database.transaction(self.db)

    def save_session(self, session: Session) -> None:
        data = stored_json.dump(session)
        row = (session.key, session.agent, session.updated, session.ended, data)
        self.db.execute("REPLACE INTO sessions VALUES (?, ?, ?, ?, ?)", row)

    def session(self, key: str) -> Session | None:
        return next(iter(self._sessions("key = ?", key)), None)

    def sessions(self) -> list[Session]:
        return self._sessions("1")

    def unended_sessions(self) -> list[Session]:
        return self._sessions("ended = 0 ORDER BY updated")

    def sessions_ended_since(self, since: float) -> list[Session]:
        return self._sessions("ended = 1 AND updated > ?", since)

    def scopes(self) -> set[Scope]:
        """The agents and projects of the sessions that are remembered."""
        return {session.scope for session in self.sessions()}

    def changes_by_others(self) -> int:
        """A number that changes when another process writes to the history."""
        return int(self.db.execute("PRAGMA data_version").fetchone()[0])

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
        data = stored_json.dump(notice)
        self.db.execute(
            "INSERT INTO notices VALUES (NULL, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (token) DO UPDATE SET data = excluded.data",
            (notice.token, notice.at, notice.session_key, notice.request_id, notice.kind, data),
        )
        for delivery in deliveries:
            self.save_delivery(delivery)
        self._keep_text(notice)

    def notice(self, token: str) -> Notice | None:
        notice = next(iter(self._notices("token = ?", token)), None)
        if notice and (kept := self._with_text.get(token)):
            notice.text = kept.text
            notice.requests = kept.requests
        return notice

    def note_click(self, token: str, arrival: str) -> None:
        """Only a trial keeps what its click did."""
        if (notice := self.notice(token)) and notice.is_a_trial:
            notice.arrival = arrival
            self.save_notice(notice)

    def latest_notices(self, count: int) -> list[Notice]:
        return self._notices("1 ORDER BY number DESC LIMIT ?", count)[::-1]

    def notices_named(self, scope: str, request_id: str, now: float) -> list[Notice]:
        since = now - IDS_KEPT_FOR
        # A `+` before a column keeps SQLite from choosing that column's index.
        return self._notices("scope = ? AND request_id = ? AND +at > ?", scope, request_id, since)

    def notices_of(self, scope: str, id_prefix: str) -> list[Notice]:
        return self._notices("scope = ? AND request_id GLOB ?", scope, f"{id_prefix}*")

    def look_again_off_the_desktop(self, token: str, now: float) -> None:
        """As `look_again`, for one notice on every other channel."""
        query = """
            UPDATE deliveries SET target = CASE WHEN due IS NULL THEN :never ELSE target END,
            due = :now WHERE token = :token AND channel != 'desktop'
            AND (handle != '' OR due IS NOT NULL)
        """
        self.db.execute(query, {"token": token, "now": now, "never": NEVER})

    def count_sent(self, scope: str, kinds: tuple[str, ...], since: float, until: float) -> int:
        """How many notices of these kinds went out, may have, or are about to."""
        query = """
            SELECT count(DISTINCT token) FROM notices JOIN deliveries USING (token)
            WHERE at BETWEEN ? AND ? AND +scope = ? AND kind IN (SELECT value FROM json_each(?))
            AND status NOT IN ('suppressed', 'rejected')
        """
        return int(self.db.execute(query, (since, until, scope, json.dumps(kinds))).fetchone()[0])

    def save_delivery(self, delivery: Delivery, takes_over: bool = False) -> bool:
        """Return False if another login has the delivery, unless this one `takes_over`."""
        saved = self.db.execute(
            """
            INSERT INTO deliveries VALUES (:token, :channel, :login, :target, :due, :status,
                :reason, :explanation, :handle, :attempts)
            ON CONFLICT (token, channel) DO UPDATE
            SET (desk, target, due, status, reason, explanation, handle, attempts)
                = (:login, :target, :due, :status, :reason, :explanation, :handle, :attempts)
            WHERE desk = :login OR :takes_over
            """,
            vars(delivery) | {"takes_over": takes_over},
        )
        return saved.rowcount > 0

    def deliveries(self, token: str) -> list[Delivery]:
        rows = self.db.execute("SELECT * FROM deliveries WHERE token = ? ORDER BY rowid", (token,))
        return [Delivery(*row) for row in rows]

    def unfinished_deliveries(self, login: str) -> list[Delivery]:
        query = "SELECT * FROM deliveries WHERE desk = ? AND due IS NOT NULL ORDER BY +rowid"
        return [Delivery(*row) for row in self.db.execute(query, (login,))]

    def due_deliveries(self, login: str, now: float, but: list[str], most: int) -> list[Delivery]:
        """The longest overdue come first. Those on the channels in `but` are left out."""
        query = """
            SELECT * FROM deliveries WHERE desk = ? AND due <= ?
            AND channel NOT IN (SELECT value FROM json_each(?)) ORDER BY due LIMIT ?
        """
        return [
            Delivery(*row) for row in self.db.execute(query, (login, now, json.dumps(but), most))
        ]

    def next_due(self, login: str, after: float) -> float | None:
        query = "SELECT min(due) FROM deliveries WHERE desk = ? AND due > ? AND due < 1e12"
        due: float | None = self.db.execute(query, (login, after)).fetchone()[0]
        return due

    def count_unfinished(self, login: str) -> int:
        query = "SELECT count(*) FROM deliveries WHERE desk = ? AND due IS NOT NULL"
        return int(self.db.execute(query, (login,)).fetchone()[0])

    def retry_now(self, login: str, channel: str, now: float) -> None:
        """The channel works again, so the sends and withdrawals that failed need wait no longer."""
        query = """
            UPDATE deliveries SET due = :now
            WHERE desk = :login AND due > :now AND channel = :channel AND (
                status = 'rejected' OR (handle != '' AND channel != 'desktop')
            )
        """
        self.db.execute(query, {"login": login, "channel": channel, "now": now})

    def move_banners(self, old: str, new: str, open_tokens: list[str], now: float) -> bool:
        """Queue for another login what is yet to be shown, and the open waits that were."""
        values = {"old": old, "new": new, "now": now, "open": json.dumps(open_tokens)}
        untold = "desk = :old AND due IS NOT NULL AND status IN ('queued', 'rejected')"
        moved = self.db.execute(f"{_QUEUE_BANNERS} AND {untold}", values).rowcount
        moved += self.db.execute(f"{_QUEUE_BANNERS} AND {_OPEN} AND handle != ''", values).rowcount
        return moved > 0

    def queue_banners_again(self, open_tokens: list[str], now: float) -> None:
        query = f"""
            UPDATE deliveries SET due = :now, target = :now, status = 'queued', handle = ''
            WHERE channel = 'desktop' AND {_OPEN}
        """
        self.db.execute(query, {"now": now, "open": json.dumps(open_tokens)})

    def look_again(self, login: str, open_tokens: list[str], now: float) -> None:
        """Have the policy look at these waits' banners. One that was at rest is not due again."""
        query = f"""
            UPDATE deliveries SET target = CASE WHEN due IS NULL THEN :never ELSE target END,
            due = :now WHERE +desk = :login AND channel = 'desktop' AND {_OPEN} AND handle != ''
        """
        values = {"login": login, "now": now, "never": NEVER, "open": json.dumps(open_tokens)}
        self.db.execute(query, values)

    def handles_starting(self, start: str) -> list[str]:
        query = "SELECT handle FROM deliveries WHERE handle LIKE ? || '%'"
        return [handle for (handle,) in self.db.execute(query, (start,))]

    def orphans(self, login: str) -> list[str]:
        """The tokens of waits that have an alert out or to come, and that no session holds."""
        query = """
            SELECT DISTINCT token FROM deliveries JOIN notices USING (token)
            WHERE +desk = ? AND (handle != '' OR due IS NOT NULL)
            AND kind IN (SELECT value FROM json_each(?))
            AND NOT EXISTS (SELECT 1 FROM sessions WHERE key = scope AND instr(data, token))
        """
        return [token for (token,) in self.db.execute(query, (login, json.dumps(KINDS)))]

    def recent_problems(self, since: float) -> list[str]:
        query = """
            SELECT explanation FROM notices JOIN deliveries USING (token)
            WHERE at > ? AND kind = 'problem' GROUP BY explanation ORDER BY max(at) DESC
        """
        return [text for (text,) in self.db.execute(query, (since,))]

    def set_aside_session(self, key: str) -> None:
        query = "SELECT rowid, data FROM sessions WHERE key = ?"
        for number, data in self.db.execute(query, (key,)).fetchall():
            self._set_aside("sessions", number, data)

    def reconsider(self, now: float) -> set[str]:
        """Make due what a snooze or a setting may have put off. Return the logins it is for."""
        put_off = "WHERE due IS NOT NULL AND due > max(:now, target)"
        rows = self.db.execute(f"SELECT desk FROM deliveries {put_off}", {"now": now}).fetchall()
        self.db.execute(f"UPDATE deliveries SET due = max(:now, target) {put_off}", {"now": now})
        return {login for (login,) in rows}

    def save_terminal(self, name: str, terminal: Terminal, now: float) -> None:
        row = (name, now, stored_json.dump(terminal))
        self.db.execute("REPLACE INTO places VALUES (?, ?, ?)", row)

    def terminal(self, name: str) -> Terminal:
        found = self._load("places", partial(stored_json.build, Terminal), "name = ?", name)
        return found[0] if found else Terminal()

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

    def _keep_text(self, notice: Notice) -> None:
        """A wait that the next one replaced may have yet to be told."""
        has_text = notice.text or any(each["text"] for each in notice.requests)
        if notice.is_blocked and has_text and notice.closed in ("", "replaced"):
            remember(self._with_text, notice.token, notice, MOST_TEXTS)
        else:
            self._with_text.pop(notice.token, None)

    def _sessions(self, where: str, *values: object) -> list[Session]:
        return self._load("sessions", stored_json.build_session, where, *values)

    def _notices(self, where: str, *values: object) -> list[Notice]:
        return self._load("notices", partial(stored_json.build, Notice), where, *values)

    def _load(self, table: str, build: Callable[[Any], T], where: str, *values: object) -> list[T]:
        found = []
        query = f"SELECT rowid, data FROM {table} WHERE {where}"
        for number, data in self.db.execute(query, values).fetchall():
            try:
                found.append(build(json.loads(data)))
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                self._set_aside(table, number, data)
        return found

    def _set_aside(self, table: str, number: int, data: object) -> None:
        """A row that cannot be read moves to a file, so that it stops nothing and is not lost."""
        path = self.state / BAD_ROWS
        path.touch(0o600)
        with path.open("a", encoding="utf-8") as file:
            print(json.dumps({"table": table, "data": data}, default=repr), file=file)
        self.db.execute(f"DELETE FROM {table} WHERE rowid = ?", (number,))
