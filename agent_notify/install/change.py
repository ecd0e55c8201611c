"""The edits to one file: working out what they give, and writing that."""

import contextlib
import errno
import hashlib
import os
from codecs import BOM_UTF8
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from agent_notify import files
from agent_notify.agents.edits import Edit
from agent_notify.errors import UserError
from agent_notify.install.formats import (
    Format,
    Keys,
    Refused,
    flat_hooks,
    hooks,
    json_file,
    json_server,
    splice,
    toml_server,
    whole_file,
)
from agent_notify.store.manifest import FileEntry

FORMATS: dict[str, Format] = {
    "flat_hooks": flat_hooks,
    "hooks": hooks,
    "json_file": json_file,
    "json_server": json_server,
    "toml_server": toml_server,
    "whole_file": whole_file,
}
_IN_JSON = ("flat_hooks", "hooks", "json_server")


class Change(NamedTuple):
    path: Path
    edits: list[Edit]
    before: bytes | None  # It is None where there is no file.
    after: bytes | None
    entry: FileEntry  # What the manifest is to say of the file afterwards.

    @property
    def action(self) -> str:
        if self.before == self.after:
            return "unchanged"
        if self.before is None:
            return "created"
        return "deleted" if self.after is None else "updated"


def by_file(edits: list[Edit]) -> dict[Path, list[Edit]]:
    return {edit.path: [each for each in edits if each.path == edit.path] for edit in edits}


def plan(path: Path, edits: list[Edit], entry: FileEntry | None) -> Change:
    """Raises UserError if the file cannot be read or understood."""
    before = read(path)
    data = before or b""
    entry = entry or FileEntry(was_empty=before == b"")
    text, empty_containers = _edited(path, edits, data, entry.empty_containers)
    sections = [edit.section for edit in edits if edit.content is not None]
    entry = replace(entry, sections=sections, empty_containers=empty_containers)
    after = text.encode()
    has_bom = data.startswith(BOM_UTF8)
    if has_bom and not all(edit.allows_bom for edit in edits):
        entry.with_bom = _digest(data)
    # A BOM that we took off returns only to the very same text: it would break hooks added since.
    elif has_bom or (not sections and _digest(BOM_UTF8 + after) == entry.with_bom):
        after = BOM_UTF8 + after
    if after == data:
        return Change(path, edits, before, before, entry)
    return Change(path, edits, before, after if after or entry.was_empty else None, entry)


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Correct that.") from None


def require_writable(change: Change) -> None:
    target = change.path.resolve()
    folder = next(each for each in target.parents if each.exists())
    # The mode is tested too, since root and a rename would both ignore it.
    for path in filter(Path.exists, (target, folder)):
        if not (os.access(path, os.W_OK) and path.stat().st_mode & 0o200):
            raise _read_only(change)


def clear_draft(path: Path) -> None:
    """A write that is killed leaves its draft behind."""
    with contextlib.suppress(OSError):
        os.unlink(files.draft_of(path))


def write(change: Change) -> bool:
    """Return False if someone else wrote the file since the plan, as some agents do all day."""
    path = change.path
    stamp = files.stamp(path)
    if read(path) != change.before:
        return False
    try:
        if change.after is None:
            path.resolve().unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            files.write_atomically(path, change.after, expected=stamp)
    except files.Changed:
        return False
    except OSError as error:
        if error.errno in (errno.EBUSY, errno.EROFS):  # It is mounted there, as in a container.
            raise _read_only(change) from None
        raise UserError(f"{path} cannot be written: {error.strerror}. Correct that.") from None
    return True


def _edited(
    path: Path, edits: list[Edit], data: bytes, known: list[Keys]
) -> tuple[str, list[Keys]]:
    """The new text, and all the containers that the user has left empty."""
    try:
        text = data.decode("utf-8-sig")
        keep = list(known)
        if any(edit.section in _IN_JSON and not edit.allows_comments for edit in edits):
            splice.parse(text, allows_comments=False)
        for edit in edits:
            keep += [
                each for each in FORMATS[edit.section].empty_containers(text) if each not in keep
            ]
        for edit in edits:
            text = FORMATS[edit.section].apply(text, edit.content, keep)
        return text, keep
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path} is not UTF-8 at line {line}. Save it as UTF-8.") from None
    except RecursionError:
        raise UserError(f"{path} is nested too deeply to be settings. Correct it.") from None
    except Refused as error:
        raise UserError(f"{path} {error}") from None


def _read_only(change: Change) -> UserError:
    wanted = [edit for edit in change.edits if edit.content is not None]
    if not wanted:
        return UserError(f"{change.path} is read-only. Take agent-notify out of it by hand.")
    addition = "\n".join(FORMATS[edit.section].by_hand(edit.content) for edit in wanted)
    return UserError(f"{change.path} is read-only. Add this to it by hand:\n{addition}")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
