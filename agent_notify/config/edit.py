"""Changes one setting and leaves the rest of the file as its owner wrote it."""

import codecs
import os
import shlex
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from agent_notify.config import keys, source, toml_text, values
from agent_notify.config.keys import Key
from agent_notify.errors import UserError
from agent_notify.files import make_private_folder, write_atomically

Values = dict[Key, Any]
_OF_LISTS = (
    values.kinds,
    values.kinds_and_categories,
    values.folders,
    values.hosts,
    values.command,
)


def set_value(path: Path, key: Key, text: str, expect_revision: str | None = None) -> None:
    value = _as_toml(key, text)
    with _locked(path):
        data = source.read(path)
        if expect_revision not in (None, source.revision(data)):
            raise UserError(f"{path} has changed since that revision. Read it again, then retry.")
        before = _values(path, data)
        text = source.decode(path, data)
        changes = {key: value}
        clashes = [other for other in before if _nested(key, other)]
        if clashes and keys.reader(key) is not values.sound:
            name = keys.spell(min(key, *clashes))
            raise UserError(
                f"{name} has another form in the file. Run `config unset {name}` first."
            )
        if clashes:  # A table of sounds takes the place of one sound, or one that of a table.
            text = toml_text.without(text, min(key, *clashes))
            changes = _spread(key, before.get(key[:-1])) | changes
        after = {other: before[other] for other in before if other not in clashes}
        for changed, new in changes.items():
            after[changed] = new
            text = _first_that_reads_as(path, toml_text.with_value(text, changed, new), after)
        _save(path, data, text)


def unset(path: Path, key: Key) -> bool:
    """Takes out a value or a whole table, known or not. False if there was none."""
    if not path.exists():
        return False
    with _locked(path):
        data = source.read(path)
        before = _values(path, data)
        gone = [other for other in before if other[: len(key)] == key]
        if gone:
            after = {other: value for other, value in before.items() if other not in gone}
            draft = toml_text.without(source.decode(path, data), key)
            _save(path, data, _first_that_reads_as(path, [draft], after))
        return bool(gone)


def create(path: Path) -> None:
    """Makes sure that there is a file, and a private one, for an editor to open."""
    with _locked(path):
        if not path.exists():
            write_atomically(path, b"# `agent-notify config show` lists every setting.\n")
        _make_private(path)


def _as_toml(key: Key, text: str) -> object:
    """`text` as a TOML value where it is a fitting one, such as 30 or ["a"], or else as text."""
    with suppress(ValueError, RecursionError, UserError):
        (literal,) = tomllib.loads(f"value = {text}").values()
        return _plainly(literal, keys.read(key, literal))
    if text.lstrip().startswith("[") and text.rstrip().endswith("]"):
        # A list that a shell has stripped of its quotes.
        items = [item.strip(" '\"") for item in text.strip()[1:-1].split(",")]
        if keys.reader(key) in _OF_LISTS:
            return _plainly(items, keys.read(key, items))
    if keys.reader(key) is values.command:
        return _plainly(text, keys.read(key, _words_of(text)))
    return _plainly(text, keys.read(key, text))


def _words_of(line: str) -> list[str]:
    """A command as it is typed in a shell. One that needs the shell itself is refused."""
    with suppress(ValueError):
        words = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
        if not {"|", "||", "&", "&&", ";", "<", ">", ">>"}.intersection(words):
            return words
    raise UserError("""A command runs with no shell. For one, give '["sh", "-c", "LINE"]'.""")


def _plainly(typed: object, meant: object) -> object:
    """What to write. A duration stays as it was typed, and other values take their plain form."""
    if isinstance(meant, tuple) and all(isinstance(item, str) for item in meant):
        return list(meant)
    return meant if isinstance(meant, bool | str) else typed


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    lock = path.with_name(f".{path.name}.lock")
    try:
        make_private_folder(path.parent)
        with filelock.FileLock(lock, timeout=10, mode=0o600):
            yield
    except OSError as error:
        cause = error.strerror or "another process is changing it"
        raise UserError(f"{path} cannot be written: {cause}. Nothing was changed.") from None


def _values(path: Path, data: bytes) -> Values:
    return dict(keys.leaves(source.parse(path, source.decode(path, data))))


def _nested(one: Key, other: Key) -> bool:
    return one != other and all(a == b for a, b in zip(one, other, strict=False))


def _spread(key: Key, shared: object) -> Values:
    """With a sound for one kind, the others keep the one that they shared."""
    if not shared:
        return {}
    return {(*key[:-1], kind): shared for kind in keys.SOUNDED}


def _save(path: Path, data: bytes, text: str) -> None:
    if path.exists() and not _writable(path):
        raise UserError(f"{path} is read-only. Make the change wherever that file comes from.")
    changed = text.encode("utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8")
    source.decode(path, changed)  # Refuses what has grown past the limit.
    _make_private(path)
    write_atomically(path, changed)


def _first_that_reads_as(path: Path, drafts: Iterable[str], expected: Values) -> str:
    for draft in drafts:
        if _reads_as(draft, expected):
            return draft
    raise UserError(f"{path} cannot take this change as it is laid out. Use `config edit`.")


def _reads_as(draft: str, expected: Values) -> bool:
    try:
        found = dict(keys.leaves(tomllib.loads(draft)))
    except tomllib.TOMLDecodeError:
        return False
    # As text, since nan differs from itself.
    return repr(sorted(found.items())) == repr(sorted(expected.items()))


def _writable(path: Path) -> bool:
    return bool(path.stat().st_mode & 0o200) and os.access(path, os.W_OK)


def _make_private(path: Path) -> None:
    if path.exists() and _writable(path):
        path.chmod(0o600)
