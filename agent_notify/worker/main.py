"""The worker's life. Each login has one, started by an event and gone when nothing is due."""

import asyncio
import gc
import logging
import os
import signal
import sqlite3
import sys
import time
from contextlib import aclosing, suppress
from pathlib import Path

from filelock import FileLock, Timeout

import agent_notify
from agent_notify import files, paths
from agent_notify.errors import UserError
from agent_notify.spool import origin
from agent_notify.spool.records import Spool
from agent_notify.store import database, history
from agent_notify.worker import doorbell
from agent_notify.worker.fault_log import FaultLog
from agent_notify.worker.pipeline import Pipeline
from agent_notify.worker.sources.spool import Superseded, refuse_queries

CODE = agent_notify.__file__
LINGER = 15.0
LOOK_EVERY = 2.0  # An upgrade, a purge and a change of the clock ring no bell.
DISK_RETRIES = 120


def main(state: str, login: str) -> int:
    spool = Spool(state, login)
    _leave_the_agent(spool)
    logging.basicConfig(handlers=[FaultLog(Path(spool.folder, "worker.log"))])
    lock = FileLock(Path(spool.folder, "worker.lock"), mode=0o600)
    try:
        # A worker that is leaving has already stopped answering the bell, but holds the lock.
        with lock.acquire(timeout=2):
            successor = _work(spool)
    except Timeout:
        files.delete(spool.starting)
        return 0
    except UserError as error:
        refuse_queries(spool, str(error))
        files.delete(spool.starting)
        return 1
    except Exception:
        logging.exception("The worker failed")
        return 1
    # A hook that rang just before we stopped listening has left a record, and started no worker.
    if not _is_purged(spool) and (successor or spool.pending()):
        spool.start(successor or sys.executable)
    return 0


def _work(spool: Spool) -> str:
    """Return the Python that is to take over, if any."""
    for _ in range(DISK_RETRIES):
        try:
            return asyncio.run(_serve(spool))
        except Superseded as newer:
            return str(newer)
        except sqlite3.DatabaseError as error:
            logging.exception("The history cannot be used")
            if database.is_corrupt(error):
                database.set_aside(Path(spool.state, history.FILE))
            else:  # The disk is most likely full. Events wait in the spool.
                with suppress(OSError):
                    refuse_queries(spool, f"The history in {spool.state}: {error}.")
                time.sleep(1)
    return ""


async def _serve(spool: Spool) -> str:
    code = files.stamp(CODE)
    pipeline = Pipeline(spool, Path(paths.settings_file()))
    gc.freeze()
    gc.enable()
    async with doorbell.listening(spool.doorbell, pipeline.tasks.wake), aclosing(pipeline):
        files.delete(spool.starting)
        await _run(pipeline, spool, code)
        if _is_purged(spool):
            pipeline.withdraw_everything()
            return ""
    if files.stamp(CODE) == code:
        return ""
    await asyncio.sleep(1)  # An installer may still be writing.
    return sys.executable if os.path.exists(CODE) else ""


async def _run(pipeline: Pipeline, spool: Spool, code: tuple[int, ...]) -> None:
    """Run until nothing has been showing or due for a while, or until a purge or an upgrade."""
    linger = float(os.environ.get("AGENT_NOTIFY_LINGER") or LINGER)
    last_needed = time.monotonic()
    while not _is_purged(spool) and files.stamp(CODE) == code:
        due = pipeline.step()
        if due is not None or pipeline.is_busy():
            last_needed = time.monotonic()
        elif time.monotonic() - last_needed >= linger:
            return
        pause = LOOK_EVERY if due is None else due - time.time()
        await pipeline.tasks.sleep(max(0, min(pause, LOOK_EVERY, linger)))


def _is_purged(spool: Spool) -> bool:
    return not os.path.isdir(spool.records)


def _leave_the_agent(spool: Spool) -> None:
    """Let go of all that was inherited from the hook, and join this login's own bus."""
    os.umask(0o077)
    os.chdir(Path(spool.state).anchor)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        os.closerange(3, 1024)
    bus = Path(spool.folder, "bus")
    with suppress(OSError):
        if origin.login() == spool.login:
            bus.write_bytes(os.fsencode(origin.bus_address(origin.variables())))
        else:  # It was started on behalf of a session in another login.
            os.environ.pop("XDG_RUNTIME_DIR", None)
            os.environ["DBUS_SESSION_BUS_ADDRESS"] = os.fsdecode(bus.read_bytes())
