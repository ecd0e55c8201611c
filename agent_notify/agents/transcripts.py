"""Reads the end of an agent's transcript, which is JSON lines and may be very large."""

import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from agent_notify.fields import text

FIRST_BLOCK = 32 * 1024
RECENT_BYTES = 256 * 1024  # This much may be read twice a second.
MOST_BYTES = 8 * 1024 * 1024


def entries_backwards(path: str, *words: bytes, most: int = MOST_BYTES) -> Iterator[Any]:
    """The JSON lines that hold one of `words`, the newest first, from the last `most` bytes."""
    for line in _lines_backwards(Path(path), most):
        if any(word in line for word in words):
            try:
                yield json.loads(line)
            except ValueError:  # The line is half written.
                continue


def recent_entries(path: str, *words: bytes) -> Iterator[Any]:
    return entries_backwards(path, *words, most=RECENT_BYTES)


def _lines_backwards(path: Path, most: int) -> Iterator[bytes]:
    if not path.is_file():
        return
    with path.open("rb") as file:
        end = file.seek(0, 2)
        floor = max(0, end - most)
        block = FIRST_BLOCK
        rest = b""
        while end > floor:
            start = file.seek(max(floor, end - block))
            rest, *lines = (file.read(end - start) + rest).split(b"\n")
            yield from reversed(lines)
            end = start
            block = min(block * 2, 16 * FIRST_BLOCK)
        yield rest


def time_of(entry: object) -> float:
    """The entry's `timestamp`, or 0 if it has none that can be read."""
    try:
        return datetime.fromisoformat(text(entry, "timestamp")).timestamp()
    except ValueError:
        return 0.0
