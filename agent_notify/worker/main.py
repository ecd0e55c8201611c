"""The worker's life. Each login has one, started by an event and gone when nothing is due."""

import asyncio
import logging
import os
import signal
import sqlite3
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

import agent_notify
from agent_notify import files
from agent_notify.errors import UserError
from agent_notify.spool import origin
from agent_notify.spool.records import Spool
from agent_notify.store import database, history
from agent_notify.system import faults
from agent_notify.worker.dispatcher import Unsaved
from agent_notify.worker.intake import Superseded, refuse_queries
from agent_notify.worker.pipeline import Pipeline
from agent_notify.worker.standby import Standby

CODE = agent_notify.__file__
LINGER = 15.0
LOOK_EVERY = 2.0  # An upgrade, a purge and a change of the clock ring no bell.
DISK_RETRIES = 120


def main(state: str, login: str) -> int:
    spool = Spool(state, login)
    _leave_the_agent(spool)
    faults.write_to(spool.folder)
    lock = FileLock(Path(spool.folder, "worker.lock"), mode=0o600)
    try:
        # A worker that is leaving has already stopped answering the bell, but holds the lock.
        with lock.acquire(timeout=5), _noting_a_kill(spool):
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
    if not (_is_purged(spool) or spool.is_out_of_reach()) and (successor or spool.pending()):
        spool.start(successor or sys.executable)
    return 0


def _work(spool: Spool) -> str:
    """Return the Python that is to take over, if any."""
    unsaved: Unsaved = {}
    for _ in range(DISK_RETRIES):
        try:
            return asyncio.run(_serve(spool, unsaved))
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


async def _serve(spool: Spool, unsaved: Unsaved) -> str:
    pipeline = Pipeline(spool, unsaved=unsaved)
    if spool.is_out_of_reach():
        await _serve_as_a_guest(pipeline)
        return ""
    code = files.stamp(CODE)
    bell = files.identity(spool.doorbell)
    lock = _lock_identity(spool)

    is_provisional = os.path.exists(spool.provisional)

    def is_replaced() -> bool:
        return is_provisional and not os.path.exists(spool.provisional)

    def is_outdated() -> bool:
        is_deaf = sys.platform != "win32" and files.identity(spool.doorbell) != bell
        return is_deaf or files.stamp(CODE) != code or pipeline.history.is_replaced()

    async with _hearing_the_doorbell(spool.doorbell, pipeline.tasks.wake), aclosing(pipeline):
        files.delete(spool.starting)
        try:
            await _run(pipeline, spool, lambda: _is_purged(spool) or is_outdated() or is_replaced())
        except sqlite3.DatabaseError as error:
            if database.is_corrupt(error):
                await pipeline.dispatcher.withdraw_all()
            raise
        # If the folder was deleted and made again, another worker has it by now.
        if _is_purged(spool) or _lock_identity(spool) != lock:
            pipeline.withdraw_everything()
            return ""
        if pipeline.history.is_replaced():
            await pipeline.dispatcher.withdraw_all()
        if not is_outdated():
            return ""
    if files.stamp(CODE) != code:
        await asyncio.sleep(1)  # An installer may still be writing.
    return sys.executable if os.path.exists(CODE) else ""


async def _serve_as_a_guest(pipeline: Pipeline) -> None:
    async with aclosing(pipeline):
        for _ in range(2):  # The second step does what the queries of the first have made due.
            pipeline.step()
            await pipeline.tasks.finish()


async def _run(pipeline: Pipeline, spool: Spool, must_stop: Callable[[], bool]) -> None:
    """Run until nothing has been showing or due for a while."""
    linger = float(os.environ.get("AGENT_NOTIFY_LINGER") or LINGER)
    last_needed = time.monotonic()
    with closing(Standby(spool)) as standby:
        while not must_stop():
            due = pipeline.step()
            standby.keep(is_wanted=pipeline.has_buttons_out())
            if due is not None or pipeline.is_busy():
                last_needed = time.monotonic()
            elif time.monotonic() - last_needed >= linger:
                return
            pause = LOOK_EVERY if due is None else due - time.time()
            await pipeline.tasks.sleep(max(0, min(pause, LOOK_EVERY, linger)))


def _lock_identity(spool: Spool) -> tuple[int, ...]:
    return files.identity(Path(spool.folder, "worker.lock"))


@contextmanager
def _noting_a_kill(spool: Spool) -> Iterator[None]:
    """A marker that is still there when a worker starts shows that the last one was killed."""
    marker = Path(spool.folder, "running")
    if marker.exists():
        spool.note_trouble("killed")
    with suppress(OSError):
        marker.touch()
    lock = _lock_identity(spool)
    try:
        yield
    finally:
        if _lock_identity(spool) == lock:
            files.delete(marker)


def _is_purged(spool: Spool) -> bool:
    return not os.path.isdir(spool.records)


def _leave_the_agent(spool: Spool) -> None:
    """Let go of all that was inherited from the hook, and join this login's own bus."""
    os.umask(0o077)
    os.chdir(Path(spool.state).anchor)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        os.closerange(3, 1024)
    if origin.login(spool.state) != spool.login:  # It was started on behalf of another login.
        os.environ.pop("XDG_RUNTIME_DIR", None)
        os.environ["DBUS_SESSION_BUS_ADDRESS"] = origin.read_small_file(spool.bus)


@asynccontextmanager
async def _hearing_the_doorbell(path: str, on_ring: Callable[[], None]) -> AsyncIterator[None]:
    """This is the listening end of the pipe that `Spool.wake` writes to."""
    loop: Any = asyncio.get_running_loop()
    if sys.platform == "win32":

        class Bell(asyncio.Protocol):
            def connection_made(self, transport: asyncio.BaseTransport) -> None:
                on_ring()

        (server,) = await loop.start_serving_pipe(Bell, path)
        try:
            yield
        finally:
            server.close()
    else:
        # It is opened for writing too, or it would read as ended between rings.
        bell = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        with open(os.devnull) as null:
            os.dup2(null.fileno(), 0)  # Stdin was the same pipe, until now.

        def hear() -> None:
            os.read(bell, 65_536)
            on_ring()

        loop.add_reader(bell, hear)
        try:
            yield
        finally:
            loop.remove_reader(bell)
            os.close(bell)
