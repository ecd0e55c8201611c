"""The worker's life: one to a desktop session, started by a ring, gone when nothing is due."""

import asyncio
import gc
import logging
import os
import signal
import sqlite3
import sys
import time
import traceback
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from agent_notify import origin, paths, spool
from agent_notify.errors import UserError
from agent_notify.store import database, history
from agent_notify.worker import doorbell, intake
from agent_notify.worker.context import Context
from agent_notify.worker.loop import CODE, Worker

LINGER = 15.0
LOG_BYTES = 256 * 1024
DISK_RETRIES = 120


def main(state: str, desk: str) -> int:
    queue = spool.Spool(state, desk)
    _leave_the_agent(queue)
    logging.basicConfig(handlers=[_Log(Path(queue.folder, "worker.log"))])
    lock = FileLock(Path(queue.folder, "worker.lock"), mode=0o600)
    try:
        # A worker that is leaving has already stopped answering the bell, but holds the lock.
        with lock.acquire(timeout=2):
            successor = _work(queue)
    except Timeout:
        spool.take(queue.starting)
        return 0
    except UserError as error:
        intake.refuse_requests(queue, str(error))
        spool.take(queue.starting)
        return 1
    except Exception:
        logging.exception("The worker failed")
        return 1
    # Whoever rang just before the bell went dead has left a record, and started nobody.
    if os.path.isdir(queue.records) and (successor or queue.pending()):
        queue.start(successor or sys.executable)
    return 0


def _work(queue: spool.Spool) -> str:
    """Return the Python that is to take over, if any."""
    for _ in range(DISK_RETRIES):
        try:
            return asyncio.run(_serve(queue))
        except intake.Superseded as newer:
            return str(newer)
        except sqlite3.DatabaseError as error:
            logging.exception("The history cannot be used")
            if database.is_corrupt(error):
                database.set_aside(Path(queue.state, history.FILE))
            else:  # A full disk, most likely. Events wait in the spool.
                with suppress(OSError):
                    intake.refuse_requests(queue, f"The history in {queue.state}: {error}.")
                time.sleep(1)
    return ""


async def _serve(queue: spool.Spool) -> str:
    context = Context(Path(queue.state), queue.desk, Path(paths.settings_file()))
    with closing(context.history.db):
        worker = Worker(context, queue, float(os.environ.get("AGENT_NOTIFY_LINGER") or LINGER))
        gc.freeze()
        gc.enable()
        async with doorbell.listening(queue.doorbell, worker.tasks.wake.set):
            spool.take(queue.starting)
            if not await worker.run() or not os.path.isdir(queue.records):
                return ""
    await asyncio.sleep(1)  # An installer may still be writing.
    return sys.executable if CODE.exists() else ""


def _leave_the_agent(queue: spool.Spool) -> None:
    """Let go of all that was inherited from the hook, and join the desk's own bus."""
    os.umask(0o077)
    os.chdir(Path(queue.state).anchor)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        os.closerange(3, 1024)
    bus = Path(queue.folder, "bus")
    with suppress(OSError):
        if origin.desk() == queue.desk:
            bus.write_bytes(os.fsencode(origin.bus_address()))
        else:  # Started on behalf of a session in another login.
            os.environ.pop("XDG_RUNTIME_DIR", None)
            os.environ["DBUS_SESSION_BUS_ADDRESS"] = os.fsdecode(bus.read_bytes())


class _Log(logging.Handler):
    """Says where a fault happened but not what it said, which may quote private text."""

    def __init__(self, path: Path) -> None:
        super().__init__(logging.ERROR)
        self.path = path

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        frames = traceback.extract_tb(error.__traceback__) if error else []
        where = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
        what = record.getMessage() if record.name == "root" else record.name
        with suppress(OSError):
            if self.path.exists() and self.path.stat().st_size > LOG_BYTES:
                self.path.replace(f"{self.path}.1")
            with self.path.open("a", encoding="utf-8") as file:
                print(time.strftime("%F %T"), what, type(error).__name__, where, file=file)
