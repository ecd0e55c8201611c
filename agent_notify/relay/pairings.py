"""The machines that report to this desktop, and the desktop that this machine reports to."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agent_notify import files, paths
from agent_notify.errors import UserError
from agent_notify.store import stored_json
from agent_notify.store.versioned import VersionedFile
from agent_notify.worker.log import Log


@dataclass(frozen=True)
class Pairing:
    """What one machine and its desktop share."""

    name: str
    machine: str  # The server can see this random id.
    server: str
    up: str = field(repr=False)  # All machines report on this topic.
    down: str = field(repr=False)  # This machine hears from its desktop on this topic.
    key: str = field(repr=False)
    token: str = field(default="", repr=False)  # The server may ask for it.


@dataclass
class Pairings:
    machines: list[Pairing] = field(default_factory=list)
    desktop: Pairing | None = None
    listener: str = ""  # This login's worker listens for the machines.
    # By a machine's id, this has the HOST that `relay add` was given.
    hosts: dict[str, str] = field(default_factory=dict)
    # By the link of a phone's topic, this has a machine that was given it. It outlasts the pairing.
    shared_topics: dict[str, str] = field(default_factory=dict)

    def host_of(self, name: str) -> str:
        """The HOST of the machine with this name, or "" if it was paired by a code."""
        ids = [each.machine for each in self.machines if each.name == name]
        return next((self.hosts[each] for each in ids if each in self.hosts), "")


def _pairings(data: dict[str, Any]) -> Pairings:
    machines = [stored_json.build(Pairing, each) for each in data["machines"]]
    desktop = data["desktop"] and stored_json.build(Pairing, data["desktop"])
    return stored_json.build(Pairings, data | {"machines": machines, "desktop": desktop})


_FILE = VersionedFile(
    paths.PAIRINGS,
    f"{paths.PAIRINGS}.lock",
    version=1,
    empty=Pairings,
    build=_pairings,
    if_damaged="Delete it, and pair the machines again.",
)
load = _FILE.load
editing = _FILE.editing


def listening_logins(state: Path) -> set[str]:
    """The login whose worker must keep running to hear the machines, if there are any."""
    with suppress(UserError):  # `doctor` reports that.
        if (current := load(state)).machines:
            return {current.listener}
    return set()


class CurrentPairings:
    """The pairings for a worker, read again when their file changes."""

    def __init__(self, state: Path, log: Log) -> None:
        self._state = state
        self._log = log
        self._path = str(state / paths.PAIRINGS)
        self._stamp: tuple[int, ...] = ()
        self._pairings = Pairings()

    def read(self) -> Pairings:
        if (stamp := files.stamp(self._path)) != self._stamp:
            self._stamp = stamp
            try:
                self._pairings = load(self._state)
            except UserError as error:
                self._log.problem_once(str(error), occasion=stamp)
                self._pairings = Pairings()
        return self._pairings
