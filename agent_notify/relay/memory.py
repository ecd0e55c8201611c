"""What the workers at the two ends of the relay must remember, and whether any of it is unsent.

It is rebuilt if it is lost.
"""

import json
import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from agent_notify import files
from agent_notify.agents import evidence
from agent_notify.store import stored_json
from agent_notify.store.history import History
from agent_notify.system import processes
from agent_notify.worker import logins

VERSION = 1
HEARD = "relay-heard.json"
SENT = "relay-sent.json"


@dataclass
class Source:
    """One worker on a machine that reports. A machine can have several, as parallel CI jobs do."""

    machine: str
    heard: float = 0.0  # This is when its newest report reached the server.
    count: int = 0  # That report's number.
    lease_ends: float = 0.0
    skew: float = 0.0  # This is how far its clock is ahead of ours.
    open: list[str] = field(default_factory=list)  # The report listed these waits.
    sessions: dict[str, str] = field(default_factory=dict)  # Each wait that was taken in has one.
    # These are those among them that the lease covers.
    blocked: list[str] = field(default_factory=list)
    lapsed: list[str] = field(default_factory=list)  # These are those whose lease has run out.
    displaced: list[str] = field(default_factory=list)  # Open finishes that gave way to new waits.


@dataclass
class Heard:
    """The desktop's side. It is in the state folder."""

    sources: dict[str, Source] = field(default_factory=dict)
    # Each topic has a message's id and time.
    marks: dict[str, list[Any]] = field(default_factory=dict)
    # Each has its `heard` and `skew`.
    machines: dict[str, list[float]] = field(default_factory=dict)
    with_a_phone: list[str] = field(default_factory=list)  # These machines push for themselves.
    # For each machine, this has the time of the last report from any source that had to be
    # forgotten.
    forgotten: dict[str, float] = field(default_factory=dict)


@dataclass
class Sent:
    """A machine's side. It is in the folder of one login."""

    machine: str = ""
    source: str = field(default_factory=lambda: os.urandom(6).hex())
    count: int = 0
    at: float = 0.0  # This is when a report last went out.
    # These are the open ones, by id.
    waits: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The id of each click or muting leads to the open wait that it was for.
    clicks: dict[str, str] = field(default_factory=dict)
    is_behind: bool = False  # The desktop has yet to be told of a change.
    problem: str = ""  # This is why the last alert was not relayed, if it was not.
    quota: int | None = None  # This is how many more messages the server takes today.
    quota_at: float = 0.0  # It was asked that at this time.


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


class Unsent(NamedTuple):
    is_pending: bool
    problem: str  # This is why the last alert was not relayed, if it was not.


def unsent(history: History, machine: str) -> Unsent:
    """The stages are looked at in the order that an event passes them, so that none is missed."""
    spools = [spool for spool in logins.spools(history.state) if spool.is_of_this_host()]
    is_pending = any(spool.pending() for spool in spools)
    for session in history.unended_sessions() + history.sessions_ended_since(time.time() - 60):
        is_held = session.wait and not session.wait.token
        # Some agents' failures show only once their process has gone.
        is_in_doubt = evidence.is_in_doubt(session) and not processes.is_alive(session)
        is_pending = is_pending or bool(is_held or is_in_doubt)
    problem = ""
    for spool in spools:
        due = history.unfinished_deliveries(spool.login)
        is_pending = is_pending or any(
            each.channel == "desktop" and (each.status in ("queued", "sending") or each.due == 0)
            for each in due
        )
        if (sent := load_sent(Path(spool.folder))).machine == machine:
            is_pending = is_pending or sent.is_behind
            problem = problem or sent.problem
    return Unsent(is_pending, problem)
