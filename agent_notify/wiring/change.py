"""One edit to one file: working it out, and making it."""

import contextlib
import hashlib
import os
from codecs import BOM_UTF8
from pathlib import Path
from typing import NamedTuple

from agent_notify.agents.edits import Edit
from agent_notify.errors import UserError
from agent_notify.files import draft_of, write_atomically
from agent_notify.store.record import Trace
from agent_notify.wiring.editors import Keys, Refused, hooks, json_server, toml_server, whole_file

EDITORS = {
    "hooks": hooks,
    "json_server": json_server,
    "toml_server": toml_server,
    "whole_file": whole_file,
}


class Change(NamedTuple):
    edit: Edit
    before: bytes | None  # None where there is no file.
    after: bytes | None
    trace: Trace

    @property
    def action(self) -> str:
        if self.before == self.after:
            return "unchanged"
        return "created" if self.before is None else "deleted" if self.after is None else "updated"


def plan(edit: Edit, trace: Trace | None) -> Change:
    """Raises UserError if the file cannot be read or understood."""
    before = read(edit.path)
    data = before or b""
    trace = trace or Trace(edit.editor, was_empty=before == b"", hollows=[])
    text, hollows = _edited(edit, data, trace.hollows)
    trace, after = trace._replace(hollows=hollows), text.encode()
    has_bom = data.startswith(BOM_UTF8)
    if has_bom and not edit.allows_bom:
        trace = trace._replace(with_bom=_digest(data))
    # A BOM that we took off returns only to the very same text: it would break hooks added since.
    elif has_bom or (edit.content is None and _digest(BOM_UTF8 + after) == trace.with_bom):
        after = BOM_UTF8 + after
    if after == data:
        return Change(edit, before, before, trace)
    return Change(edit, before, after if after or trace.was_empty else None, trace)


def _edited(edit: Edit, data: bytes, known: list[Keys]) -> tuple[str, list[Keys]]:
    editor = EDITORS[edit.editor]
    try:
        text = data.decode("utf-8-sig")
        hollows = known + [keys for keys in editor.hollows(text) if keys not in known]
        return editor.apply(text, edit.content, hollows), hollows
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{edit.path} is not UTF-8 at line {line}. Save it as UTF-8.") from None
    except RecursionError:
        raise UserError(f"{edit.path} is nested too deeply to be settings. Correct it.") from None
    except Refused as error:
        raise UserError(f"{edit.path} {error}") from None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Correct that.") from None


def missing_folders(path: Path) -> list[Path]:
    return [folder for folder in path.parents if not os.path.lexists(folder)]


def require_writable(edit: Edit) -> None:
    target = edit.path.resolve()
    folder = next(each for each in target.parents if each.exists())
    # Root, and a rename, would both get past a mode that says "leave this alone".
    for path in filter(Path.exists, (target, folder)):
        if not (os.access(path, os.W_OK) and path.stat().st_mode & 0o200):
            if edit.content is None:
                raise UserError(f"{edit.path} is read-only. Take agent-notify out of it by hand.")
            addition = EDITORS[edit.editor].by_hand(edit.content)
            raise UserError(f"{edit.path} is read-only. Add this to it by hand:\n{addition}")


def clear_draft(path: Path) -> None:
    """`write_atomically` leaves one behind when it is killed."""
    with contextlib.suppress(OSError):
        draft_of(path).unlink()


def make(change: Change) -> None:
    path = change.edit.path
    try:
        if change.after is None:
            path.resolve().unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, change.after)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}. Correct that.") from None
