"""The machines that report to this desktop, and the desktop that this machine reports to."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from agent_notify import files, paths
from agent_notify.store import stored_json, versioned

VERSION = 1


@dataclass(frozen=True)
class Pairing:
    """What one machine and its desktop share."""

    name: str
    machine: str  # A random id, which the server can see.
    server: str
    up: str = field(repr=False)  # The topic on which all machines report.
    down: str = field(repr=False)  # The topic on which this machine hears of clicks.
    key: str = field(repr=False)
    token: str = field(default="", repr=False)  # For the server.


@dataclass
class Pairings:
    machines: list[Pairing] = field(default_factory=list)
    desktop: Pairing | None = None
    listener: str = ""  # The login whose worker listens for the machines.


def load(state: Path) -> Pairings:
    fix = "Delete it, and pair the machines again."
    return versioned.load(state / paths.PAIRINGS, VERSION, _pairings, fix) or Pairings()


def _pairings(data: dict[str, Any]) -> Pairings:
    machines = [stored_json.build(Pairing, each) for each in data["machines"]]
    desktop = data["desktop"] and stored_json.build(Pairing, data["desktop"])
    return Pairings(machines, desktop, data["listener"])


@contextmanager
def editing(state: Path) -> Iterator[Pairings]:
    from filelock import FileLock

    files.make_private_folder(state)
    with FileLock(state / f"{paths.PAIRINGS}.lock", mode=0o600):
        yield (pairings := load(state))
        text = json.dumps({"version": VERSION, **asdict(pairings)}, indent=2)
        files.write_atomically(state / paths.PAIRINGS, text.encode())
