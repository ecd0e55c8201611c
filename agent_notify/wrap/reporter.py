"""Hands events to the worker from a thread, so that a full or hung disk holds up no command."""

import logging
import os
import queue
import threading
import time
from contextlib import suppress
from pathlib import Path

from agent_notify import files, paths
from agent_notify.spool import client, origin
from agent_notify.spool.records import Spool
from agent_notify.system import faults

Fields = dict[str, object]
MOST_WAITING = 10_000
FINISHED_WITHIN = 5.0


class Reporter:
    def __init__(self, **common: object) -> None:
        """A session with a `pid` is ours, and lasts no longer than we do."""
        self._common = common
        with suppress(OSError):
            self._common["cwd"] = os.getcwd()
        self._events: queue.Queue[Fields | None] = queue.Queue()
        self._is_last_stored = False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def begin(self) -> None:
        """Call this once the command has started, with the user's own umask."""
        files.correct_umask()
        logging.root.addHandler(logging.NullHandler())  # Stderr is the command's.
        self._thread.start()

    def report(self, event: Fields) -> None:
        if self._events.qsize() < MOST_WAITING:
            self._events.put(self._common | event | {"at": time.time()})

    def finish(self) -> bool:
        """Return whether the last event has reached the spool."""
        self._events.put(None)
        self._thread.join(FINISHED_WITHIN)
        return self._is_last_stored and self._events.empty()

    def _run(self) -> None:
        with faults.noted("Events of a command were lost"):
            spool = Spool(paths.state_dir())
            logging.root.addHandler(faults.FaultLog(Path(spool.folder, faults.FILE)))
            came_from = origin.capture(
                spool.state, parent=os.getpid() if "pid" in self._common else 0
            )
            for event in iter(self._events.get, None):
                self._is_last_stored = False
                with faults.noted("An event of a command was lost"):
                    _store(spool, {"event": event, "origin": came_from, "installed": False})
                    self._is_last_stored = True
            if spool.may_end_with_its_sender():
                client.let_the_worker_finish(spool)


def _store(spool: Spool, record: Fields) -> None:
    try:
        spool.put(record)
    except OSError:
        spool.note_loss()
        raise
    spool.wake_or_start()
