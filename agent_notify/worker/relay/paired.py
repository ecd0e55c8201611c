"""The pairings, read again when their file changes."""

from pathlib import Path

from agent_notify import files, paths
from agent_notify.errors import UserError
from agent_notify.store import pairings
from agent_notify.store.pairings import Pairings
from agent_notify.worker.log import Log


class Paired:
    def __init__(self, state: Path, log: Log) -> None:
        self._state, self._log = state, log
        self._path = str(state / paths.PAIRINGS)
        self._stamp: tuple[int, ...] = ()
        self._pairings = Pairings()

    def now(self) -> Pairings:
        if (stamp := files.stamp(self._path)) != self._stamp:
            self._stamp = stamp
            try:
                self._pairings = pairings.load(self._state)
            except UserError as error:
                self._log.problem_once(str(error), occasion=stamp)
                self._pairings = Pairings()
        return self._pairings
