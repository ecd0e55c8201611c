"""Codex watches no file. An idle session wakes for a message that `codex queue` hands it."""

import subprocess
import threading

import psutil

from agent_notify.session import Session

PATIENCE = 30


def wake(session: Session, text: str) -> None:
    """Returns at once. Whether it worked shows only in the mail being read."""
    threading.Thread(target=_queue, args=(session.pid, session.id, text), daemon=True).start()


def _queue(pid: int, thread: str, text: str) -> None:
    null = subprocess.DEVNULL
    try:
        # The worker's own PATH and CODEX_HOME may be another terminal's, or another agent's.
        codex = psutil.Process(pid)
        subprocess.run(
            [codex.exe(), "queue", f"--thread={thread}", f"--message={text}"],
            env=codex.environ(),
            stdin=null,
            stdout=null,
            stderr=null,
            timeout=PATIENCE,
        )
    except (psutil.Error, OSError, subprocess.TimeoutExpired):
        return
