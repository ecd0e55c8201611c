"""The record, held for the length of one setup or remove."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from agent_notify.errors import UserError
from agent_notify.files import private_dir
from agent_notify.store import record
from agent_notify.store.record import Record


@contextlib.contextmanager
def held(state: Path, dry_run: bool) -> Iterator[tuple[Record, Callable[[], None] | None]]:
    """The record, and a function that saves it. A dry run has none, and creates nothing."""
    if dry_run:
        yield _load(state), None
        return
    try:
        with filelock.FileLock(private_dir(state) / "setup.lock", timeout=60, mode=0o600):
            current = _load(state)
            yield current, lambda: record.save(state, current)
    except filelock.Timeout:
        raise UserError("Another setup or remove is running. Wait for it to end.") from None
    except OSError as error:
        raise UserError(f"{state} cannot be written: {error.strerror}. Correct that.") from None


def _load(state: Path) -> Record:
    try:
        return record.load(state)
    except record.Damaged:
        return Record({}, {})  # Our entries are recognised by their form, so little is lost.
