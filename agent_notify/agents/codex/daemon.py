"""Codex's shared daemon, the terminals that are its clients, and waking a session on it."""

import re
import threading
from contextlib import suppress
from itertools import pairwise

from psutil import Process

from agent_notify.core.session import Session
from agent_notify.system import processes, programs

QUEUED_WITHIN = 30
ADVICE = "`codex --no-daemon` avoids that."
# A process with one of these arguments is no client of the daemon.
_APART = {"app-server", "exec", "e", "mcp-server", "queue", "--no-daemon", "-c", "--config"}


def is_daemon(arguments: list[str]) -> bool:
    return "--managed-daemon" in arguments or "--listen" in arguments


def clients(daemon: Process) -> list[Process]:
    return [
        process
        for process in processes.named("codex")
        if processes.name(process) in ("codex", "codex.exe")
        and _APART.isdisjoint(processes.arguments(process))
    ]


def began_at(session: str) -> float | None:
    """A thread's id is a UUID of version 7, which starts with the time in milliseconds."""
    found = re.match(r"([0-9a-f]{8})-([0-9a-f]{4})-7", session)
    return int(found[1] + found[2], 16) / 1000 if found else None


def folders_in(arguments: list[str]) -> list[str]:
    return [value for flag, value in pairwise(arguments) if flag in ("-C", "--cd")]


def wake(session: Session, text: str) -> None:
    """Codex watches no file, but an idle session wakes for what `codex queue` hands it.

    This returns at once. Whether it worked shows only in the messages being read.
    """
    if session.process_start:
        threading.Thread(target=_queue, args=(session.pid, session.id, text), daemon=True).start()


def _queue(pid: int, thread: str, text: str) -> None:
    # The worker's own PATH and CODEX_HOME may be another terminal's, or another agent's.
    for codex in processes.existing([pid]):
        program = processes.ask(codex.exe, "")
        env = processes.environment(codex)
        with suppress(OSError):
            arguments = ("queue", f"--thread={thread}", f"--message={text}")
            programs.run(program, *arguments, env=env, within=QUEUED_WITHIN)
