"""What the agents' `record` parts share. A record is an agent's own account of a session."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from agent_notify.agents.transcripts import entries_backwards
from agent_notify.core.session import Session
from agent_notify.fields import pick
from agent_notify.system import processes


class Entry(NamedTuple):
    kind: Literal["prompt", "message", "call", "result"]
    text: str = ""  # For a call, this is the tool's name.
    call: str = ""  # This pairs a call with its result.
    arguments: object = None


PROMPT = Entry("prompt")


def message(value: object, *path: str | int) -> Entry:
    """`fields.text` would cut it short."""
    found = pick(value, *path)
    return Entry("message", found if isinstance(found, str) else "")


def folder(session: Session, variable: str, in_home: str) -> Path:
    """Paths are never stored, so the agent's process is asked where it keeps its files."""
    env = processes.environment_of(session) or os.environ
    return Path(env.get(variable) or Path(env.get("HOME") or Path.home(), in_home)).expanduser()


def lines(below: Path, pattern: str, *names: str, words: tuple[bytes, ...]) -> Iterator[Any]:
    """The newest first, from the latest file that fits the pattern with `names` in its braces."""
    if any("/" in name or "\\" in name or name.startswith(".") for name in names):
        return
    found = below.glob(pattern.format(*map(glob.escape, names)))
    if latest := max(found, key=lambda path: path.stat().st_mtime, default=None):
        yield from entries_backwards(str(latest), *words)


def asker(session: Session) -> str:
    """The subagent whose request is the one to tell, or ""."""
    return next((request.actor for request in session.requests_to_tell), "")
