"""Claude Code's status file, which follows what is on its screen."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from agent_notify.core.session import Session
from agent_notify.fields import text
from agent_notify.system import processes


class Status(NamedTuple):
    value: str  # "idle", "busy", "shell" or "waiting"
    since: float
    shows_question: bool
    is_background: bool


def read(session: Session) -> Status | None:
    try:
        with (folder(session) / "sessions" / f"{session.pid}.json").open("rb") as file:
            data = json.loads(file.read(65_536))
            since = os.fstat(file.fileno()).st_mtime
    except (OSError, ValueError):
        return None
    value = text(data, "status")
    if text(data, "sessionId") != session.id or value not in ("idle", "busy", "shell", "waiting"):
        return None
    shows_question = text(data, "waitingFor") == "input needed"
    return Status(value, since, shows_question, is_background=text(data, "kind") == "bg")


def folder(session: Session) -> Path:
    """Paths are never stored, so a worker that takes over a session asks its process."""
    session.home = (
        session.home
        or processes.environment_of(session).get("CLAUDE_CONFIG_DIR")
        or str(Path.home() / ".claude")
    )
    return Path(session.home)
