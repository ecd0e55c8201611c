"""Codex watches no file. An idle session wakes for a message that `codex queue` hands it."""

import threading
from contextlib import suppress

from agent_notify.core.session import Session
from agent_notify.system import processes, programs

PATIENCE = 30


def wake(session: Session, text: str) -> None:
    """This returns at once. Whether it worked shows only in the messages being read."""
    if session.process_start:
        threading.Thread(target=_queue, args=(session.pid, session.id, text), daemon=True).start()


def _queue(pid: int, thread: str, text: str) -> None:
    # The worker's own PATH and CODEX_HOME may be another terminal's, or another agent's.
    for codex in processes.existing([pid]):
        program, env = processes.ask(codex.exe, ""), processes.environment(codex)
        with suppress(OSError):
            arguments = ("queue", f"--thread={thread}", f"--message={text}")
            programs.run(program, *arguments, env=env, within=PATIENCE)
