"""What the workers at the two ends of the relay must remember. It is rebuilt if it is lost."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agent_notify import files
from agent_notify.store import stored_json

VERSION = 1
HEARD, SENT = "relay-heard.json", "relay-sent.json"


@dataclass
class Source:
    """One worker on a machine that reports. A machine can have several, as parallel CI jobs do."""

    machine: str
    heard: float = 0.0  # When its newest report reached the server.
    count: int = 0  # That report's number.
    lease_ends: float = 0.0
    skew: float = 0.0  # How far its clock is ahead of ours.
    open: list[str] = field(default_factory=list)  # The ids of the waits that the report listed.
    sessions: dict[str, str] = field(default_factory=dict)  # Of each wait that was taken in.
    blocked: list[str] = field(default_factory=list)  # Those among them that the lease covers.
    lapsed: list[str] = field(default_factory=list)  # Those whose lease has run out.


@dataclass
class Heard:
    """The desktop's side. It is in the state folder."""

    sources: dict[str, Source] = field(default_factory=dict)
    marks: dict[str, list[Any]] = field(default_factory=dict)  # A message's id and time, by topic.
    machines: dict[str, list[float]] = field(default_factory=dict)  # Each one's `heard` and `skew`.


@dataclass
class Sent:
    """A machine's side. It is in the folder of one login."""

    machine: str = ""
    source: str = field(default_factory=lambda: os.urandom(6).hex())
    count: int = 0
    at: float = 0.0  # When a report last went out.
    waits: dict[str, dict[str, Any]] = field(default_factory=dict)  # The open ones, by id.
    is_behind: bool = False  # The desktop has yet to be told of a change.
    problem: str = ""  # Why the last alert was not relayed, if it was not.
    quota: int | None = None  # How many more messages the server takes today.
    quota_at: float = 0.0  # When it was asked that.


def load_heard(state: Path) -> Heard:
    try:
        heard = stored_json.build(Heard, _read(state / HEARD))
        sources: dict[str, Any] = heard.sources
        heard.sources = {name: stored_json.build(Source, each) for name, each in sources.items()}
        return heard
    except (TypeError, AttributeError):
        return Heard()


def load_sent(folder: Path) -> Sent:
    try:
        return stored_json.build(Sent, _read(folder / SENT))
    except TypeError:
        return Sent()


def save(folder: Path, value: Heard | Sent) -> None:
    text = json.dumps({"version": VERSION, **vars(value)}, default=vars)
    path = folder / (HEARD if isinstance(value, Heard) else SENT)
    files.write_atomically(path, text.encode(), durable=False)


def _read(path: Path) -> dict[str, Any]:
    try:
        data = json.loads(path.read_bytes())
        return dict(data) if data["version"] == VERSION else {}
    except (OSError, ValueError, LookupError, TypeError):
        return {}
