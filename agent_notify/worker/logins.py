"""The logins that share the state folder, and the work that one of them has been left with."""

import os
import shutil
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from agent_notify import files
from agent_notify.core.session import Session
from agent_notify.spool import origin
from agent_notify.spool.records import Spool
from agent_notify.store.history import DAY, KEPT_FOR, History
from agent_notify.system import processes
from agent_notify.worker.sessions import blocked_tokens


def spools(state: Path) -> list[Spool]:
    return [Spool(state, folder.parent.name) for folder in state.glob("desks/*/spool")]


def revive(history: History, listening: set[str], but: str = "") -> None:
    """Start a worker for each login of this host that has work left, or is `listening`.

    A sandbox that has ended gets one too, since nobody else will finish what it left.
    """
    Spool(history.state).prepare()  # That makes this login known as a place for banners.
    move_stranded_banners(history)
    is_here = {each: each.is_of_this_host() for each in spools(history.state)}
    idle = [each for each in is_here if is_here[each] and each.login != but and not each.wake()]
    elsewhere = [each for each in is_here if not is_here[each]]
    unended = history.unended_sessions() if idle or elsewhere else []
    watched = {session.login for session in unended if _needs_a_worker(session)} | listening
    for spool in idle:
        if spool.login in watched or spool.pending() or history.count_unfinished(spool.login):
            spool.greet()
    with_sessions = {session.login for session in unended}
    for spool in elsewhere:
        has_work = spool.pending() or history.count_unfinished(spool.login)
        if (has_work or spool.login in with_sessions) and not spool.wake() and has_ended(spool):
            spool.start()


def has_ended(spool: Spool) -> bool:
    """Whether the login was that of a sandbox on this machine, in which no process is left."""
    theirs = origin.read_small_file(os.path.join(spool.folder, origin.SANDBOX))
    is_on_this_machine = theirs and theirs.rpartition(" ")[0] == origin.sandbox().rpartition(" ")[0]
    if not (is_on_this_machine and origin.is_where_it_began(spool.state)):
        return False
    return all(origin.sandbox(str(each.pid)) != theirs for each in processes.everyone())


def move_stranded_banners(history: History) -> None:
    """A session in tmux outlives a logout. Its banners go to the newest login that is left."""
    here = [each for each in spools(history.state) if each.is_of_this_host()]
    buses = {each: origin.read_small_file(each.bus) for each in here} if len(here) > 1 else {}
    has_bus = {each: _answers(address) for each, address in buses.items() if address}
    gone = [each.login for each in has_bus if not has_bus[each]]
    living = [each for each in has_bus if has_bus[each]]
    if not (gone and living):
        return
    newest = max(living, key=lambda each: files.stamp(each.bus)[1:])
    tokens = blocked_tokens(history.unended_sessions())
    moved = [history.move_banners(old, newest.login, tokens, time.time()) for old in gone]
    if any(moved):
        newest.wake_or_start()


def prune(state: Path, own: str, now: float) -> None:
    """Records hold private text, so those that no worker came for go after a day."""
    for spool in spools(state):
        if spool.login == own or spool.wake():
            continue
        with suppress(OSError):
            is_abandoned = now - Path(spool.records).stat().st_mtime > KEPT_FOR
            for path in Path(spool.records).iterdir():
                if now - path.stat().st_mtime > DAY:
                    path.unlink()
            if is_abandoned:
                shutil.rmtree(spool.folder)


def _needs_a_worker(session: Session) -> bool:
    wait = session.wait
    return bool(wait and (not wait.token or (wait.is_blocked and session.process_start)))


def _answers(address: str) -> bool:
    """Whether a bus listens at this address. One of a kind that cannot be tried counts as there."""
    kind, _, options = address.partition(":")
    name, _, path = options.split(",")[0].partition("=")
    if sys.platform == "win32" or kind != "unix" or name not in ("path", "abstract"):
        return True
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(unquote(path) if name == "path" else f"\0{unquote(path)}")
        except OSError as error:
            return not isinstance(error, FileNotFoundError | ConnectionRefusedError)
    return True
