"""What payloads leave out, read from an agent's own files.

Those are internal formats that may change, so an agent's `evidence` module reads a bounded amount,
and whatever it cannot make sense of leaves the events as they were: the user is told.
"""

import json
import logging
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, cast

from agent_notify.agents import NAMES
from agent_notify.model import Event
from agent_notify.session import Session

FIRST_BLOCK = 32 * 1024
MOST_BYTES = 8 * 1024 * 1024


class Evidence(Protocol):
    def refine(self, session: Session, event: Event) -> list[Event]:
        """What `event` really means."""

    def observe(self, session: Session, now: float) -> list[Event]:
        """What has happened without a hook, while a wait is held or open or a turn is in doubt."""

    def is_in_doubt(self, session: Session) -> bool:
        """Whether the turn could end now without any hook saying so."""


def refine(session: Session, event: Event) -> list[Event]:
    try:
        return _of(session).refine(session, event) if session.agent in NAMES else [event]
    except Exception:
        logging.exception("Evidence of %s", session.agent)
        return [event]


def observe(session: Session, now: float) -> list[Event]:
    try:
        return _of(session).observe(session, now) if session.agent in NAMES else []
    except Exception:
        logging.exception("Evidence of %s", session.agent)
        return []


def is_in_doubt(session: Session) -> bool:
    return session.agent in NAMES and _of(session).is_in_doubt(session)


def records_backwards(path: str, *words: bytes, most: int = MOST_BYTES) -> Iterator[Any]:
    """The JSON lines that hold one of `words`, the newest first, from the last `most` bytes."""
    for line in _lines_backwards(Path(path), most):
        if any(word in line for word in words):
            try:
                yield json.loads(line)
            except ValueError:  # Half written.
                continue


def _lines_backwards(path: Path, most: int) -> Iterator[bytes]:
    if not path.is_file():
        return
    with path.open("rb") as file:
        end = file.seek(0, 2)
        floor, block, rest = max(0, end - most), FIRST_BLOCK, b""
        while end > floor:
            start = file.seek(max(floor, end - block))
            rest, *lines = (file.read(end - start) + rest).split(b"\n")
            yield from reversed(lines)
            end, block = start, min(block * 2, 16 * FIRST_BLOCK)
        yield rest


def _of(session: Session) -> Evidence:
    return cast(Evidence, import_module(f"agent_notify.agents.{session.agent}.evidence"))
