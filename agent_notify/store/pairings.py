"""The machines that report to this desktop, and the desktop that this machine reports to."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from agent_notify import files, paths
from agent_notify.errors import UserError
from agent_notify.store import stored_json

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
    path = state / paths.PAIRINGS
    try:
        data = json.loads(path.read_bytes())
        if data["version"] > VERSION:
            raise UserError(f"{path} was written by a newer agent-notify. Upgrade this one.")
        machines = [stored_json.build(Pairing, each) for each in data["machines"]]
        desktop = data["desktop"] and stored_json.build(Pairing, data["desktop"])
        return Pairings(machines, desktop, data["listener"])
    except FileNotFoundError:
        return Pairings()
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Check its owner.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise UserError(f"{path} is damaged. Delete it, and pair the machines again.") from None


@contextmanager
def editing(state: Path) -> Iterator[Pairings]:
    from filelock import FileLock

    files.make_private_folder(state)
    with FileLock(state / f"{paths.PAIRINGS}.lock", mode=0o600):
        yield (pairings := load(state))
        text = json.dumps({"version": VERSION, **asdict(pairings)}, indent=2)
        files.write_atomically(state / paths.PAIRINGS, text.encode())
