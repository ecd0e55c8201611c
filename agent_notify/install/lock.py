"""Holds the manifest for the length of one setup or remove."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from agent_notify.errors import UserError
from agent_notify.files import make_private_folder
from agent_notify.store import manifest, versioned
from agent_notify.store.manifest import Manifest


@contextlib.contextmanager
def locked_manifest(
    state: Path, dry_run: bool
) -> Iterator[tuple[Manifest, Callable[[], None] | None]]:
    """The manifest, and a function that saves it. A dry run has none, and creates nothing."""
    if dry_run:
        yield _load(state), None
        return
    try:
        make_private_folder(state)
        with filelock.FileLock(state / "setup.lock", timeout=60, mode=0o600):
            current = _load(state)
            yield current, lambda: manifest.save(state, current)
    except filelock.Timeout:
        raise UserError("Another setup or remove is running. Wait for it to end.") from None
    except OSError as error:
        raise UserError(f"{state} cannot be written: {error.strerror}. Correct that.") from None


def _load(state: Path) -> Manifest:
    try:
        return manifest.load(state)
    except versioned.Damaged:
        return Manifest()  # Our entries are recognised by their form, so little is lost.
