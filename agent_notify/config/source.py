"""The settings file as bytes, text and TOML, with the line of whatever is wrong in it."""

import re
from pathlib import Path
from typing import Any

from agent_notify.errors import UserError

MAX_BYTES = 64 * 1024


def read(path: Path) -> bytes:
    """A missing file is an empty one."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise UserError(f"{path}: cannot be read ({error.strerror}).") from None


def revision(data: bytes) -> str:
    import hashlib

    return hashlib.sha256(data).hexdigest()[:16]


def decode(path: Path, data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise UserError(f"{path}: larger than the limit of {MAX_BYTES // 1024} KiB.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}: not UTF-8. Save the file as UTF-8.") from None


def parse(path: Path, text: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).rpartition(" (at ")
        found = re.match(r"line (\d+)", place)
        line = int(found[1]) if found else text.rstrip().count("\n") + 1
        hint = _hint(cause, text.split("\n")[line - 1])
        raise UserError(f"{path}, line {line}: not valid TOML ({cause}). {hint}.") from None
    except (RecursionError, ValueError):
        raise UserError(f"{path}: a value is nested too deeply or is too long.") from None


def _hint(cause: str, line: str) -> str:
    if cause.startswith("Cannot"):
        return "Give each key and [table] once"
    if unseen := [char for char in line.rstrip("\r") if not char.isprintable() and char != "\t"]:
        return f"The line holds the invisible character U+{ord(unseen[0]):04X}: type it again"
    return "Text and durations need straight quotes: \"30s\", or 'C:\\sounds' for a backslash"
