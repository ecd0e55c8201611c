"""Claude Code's status file follows its screen: it shows the moment of approval, and a Stop that
another hook has blocked. Its transcript holds the generated title."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from agent_notify.agents.evidence import records_backwards
from agent_notify.agents.payload import text
from agent_notify.model import Event
from agent_notify.session import Session

FLICKER = 0.25  # Between two dialogs the file may say "busy" for a moment.


class Status(NamedTuple):
    value: str  # "idle", "busy", "shell" or "waiting"
    since: float


def refine(session: Session, event: Event) -> list[Event]:
    if event.type == "echo" and (status := _status(session)):
        event = replace(event, certain=status.value == "waiting")
    if event.type in ("ask", "echo", "finish") and session.wants_title:
        event = replace(event, title=_title(session))
    return [event]


def observe(session: Session, now: float) -> list[Event]:
    wait, status = session.wait, _status(session)
    if not wait or not status:
        return []
    if not wait.blocked:
        return [Event("busy", now)] if status.value == "busy" and not wait.token else []
    if status.value == "waiting":
        return [] if wait.witnessed else [Event("echo", now, certain=True)]
    if wait.witnessed and now - status.since >= FLICKER:
        actors = {request.actor for request in session.requests.values()}
        return [Event("settle", status.since, actor=actor) for actor in actors]
    # No dialog so far: another hook may have allowed the call. If the file is wrong, the
    # Notification that follows ends the hold.
    return [] if wait.echoed or wait.token else [Event("busy", now)]


def _status(session: Session) -> Status | None:
    home = session.home or os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"
    try:
        with Path(home, "sessions", f"{session.pid}.json").open("rb") as file:
            data, since = json.loads(file.read(65_536)), os.fstat(file.fileno()).st_mtime
    except (OSError, ValueError):
        return None
    value = text(data, "status")
    is_ours = text(data, "sessionId") == session.id
    return (
        Status(value, since) if is_ours and value in ("idle", "busy", "shell", "waiting") else None
    )


def _title(session: Session) -> str:
    """The user's own name for the session, else the generated one."""
    records = list(records_backwards(session.transcript, b'-title"', most=512 * 1024))
    own = [text(record, "customTitle") for record in records]
    generated = [text(record, "aiTitle") for record in records]
    return next(filter(None, [*own, session.title, *generated]), "")
