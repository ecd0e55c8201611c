"""Opening a SQLite file that many processes share, and that later releases will migrate."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from agent_notify.errors import UserError
from agent_notify.files import make_private_folder


def connect(path: Path, migrations: Sequence[str]) -> sqlite3.Connection:
    """`migrations[n]` is the SQL that takes format n to n + 1. Never edit a released one."""
    try:
        return _open(path, migrations)
    except sqlite3.DatabaseError as error:
        if not is_corrupt(error):
            raise
    set_aside(path)
    return _open(path, migrations)


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """One that is begun inside another is a part of it."""
    if connection.in_transaction:
        yield
        return
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


def is_corrupt(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def set_aside(path: Path) -> None:
    """Move a damaged database out of the way. It is never deleted."""
    aside = f"{path}.corrupt-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            os.rename(f"{path}{suffix}", f"{aside}{suffix}")


def _open(path: Path, migrations: Sequence[str]) -> sqlite3.Connection:
    if not path.exists():
        _create(path, migrations)
    connection = sqlite3.connect(path, timeout=10, isolation_level=None)
    try:
        if (version := _version(connection)) > len(migrations):
            raise UserError(
                f"{path} was written by a newer agent-notify (format {version}; this one reads up "
                f"to {len(migrations)}). It was left untouched. Upgrade agent-notify to use it."
            )
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA cache_size = -512")  # In KiB. The worker may run for weeks.
        _migrate(connection, migrations)
    except BaseException:
        connection.close()
        raise
    return connection


def _create(path: Path, migrations: Sequence[str]) -> None:
    """Build it aside and link it into place, since two processes that create one would collide."""
    make_private_folder(path.parent)
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}")
    draft.touch(0o600)
    try:
        with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
            _migrate(connection, migrations)
            connection.execute("PRAGMA journal_mode = WAL")
        with suppress(FileExistsError):
            os.link(draft, path)
    finally:
        draft.unlink()


def _migrate(connection: sqlite3.Connection, migrations: Sequence[str]) -> None:
    if _version(connection) < len(migrations):
        with transaction(connection):
            for script in migrations[_version(connection) :]:
                for statement in script.split(";"):
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(migrations)}")


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
