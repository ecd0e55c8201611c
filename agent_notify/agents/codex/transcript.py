"""Codex's transcript, and its store of goals."""

import glob
import json
import os
import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from agent_notify.agents import records
from agent_notify.agents.transcripts import entries_backwards
from agent_notify.core.session import Session
from agent_notify.fields import pick, text

REPORTS_FAILURES = (0, 164, 0)  # The first release with a hook for a failed call to the model.
_MILESTONES = (b'"task_started"', b'"task_complete"', b'"turn_aborted"')


@dataclass
class Milestone:
    """The transcript's last word on a turn."""

    type: str
    turn: str
    error: object


def header(session: Session) -> object:
    """What the first line says of the client that began the session, or None."""
    try:
        with _path(session).open("rb") as file:
            return pick(json.loads(file.readline(1024 * 1024)), "payload")
    except (OSError, ValueError):
        return None


def release(session: Session) -> tuple[int, ...]:
    """The release of the Codex which began the session, or () if it is not known."""
    return tuple(map(int, re.findall(r"\d+", text(header(session), "cli_version"))[:3]))


def last_written(session: Session) -> float:
    return _path(session).stat().st_mtime


def last_milestone(session: Session) -> Milestone | None:
    for entry in entries_backwards(str(_path(session)), *_MILESTONES):
        payload = pick(entry, "payload")
        kind = text(payload, "type")
        if f'"{kind}"'.encode() in _MILESTONES:
            return Milestone(kind, text(payload, "turn_id"), pick(payload, "error"))
    return None


def turn_context(session: Session) -> object:
    entries = entries_backwards(str(_path(session)), b'"turn_context"')
    contexts = (entry for entry in entries if text(entry, "type") == "turn_context")
    return pick(next(contexts, None), "payload")


def has_plan(session: Session, turn: str) -> bool:
    for entry in entries_backwards(str(_path(session)), b'"Plan"', *_MILESTONES):
        payload = pick(entry, "payload")
        if text(payload, "turn_id") not in ("", turn) or text(payload, "type") == "task_started":
            break
        if text(payload, "item", "type") == "Plan":
            return True
    return False


def ends_with_review(session: Session) -> bool:
    entries = entries_backwards(str(_path(session)), b'"exited_review_mode"', b'"task_started"')
    return text(next(entries, None), "payload", "type") == "exited_review_mode"


def is_call_running(session: Session, call: str) -> bool | None:
    """Whether the tool call has yet to return, or None if the transcript does not show it."""
    for entry in entries_backwards(str(_path(session)), call.encode(), most=256 * 1024):
        kind = text(entry, "payload", "type")
        if text(entry, "payload", "call_id") == call and kind.startswith("function_call"):
            return kind == "function_call"
    return None


def has_active_goal(session: Session) -> bool:
    """The transcript shows a goal being set, but not its end."""
    above = next((up.parent for up in _path(session).parents if up.name == "sessions"), None)
    if not (store := max((above or home(session)).glob("goals_*.sqlite"), default=None)):
        return False
    query = "SELECT 1 FROM thread_goals WHERE thread_id = ? AND status = 'active'"
    try:
        with closing(sqlite3.connect(f"{store.as_uri()}?mode=ro", uri=True, timeout=0.2)) as goals:
            return goals.execute(query, (session.id,)).fetchone() is not None
    except sqlite3.Error:
        return False


def _path(session: Session) -> Path:
    """Paths are never stored, so a worker that takes over a session has to look for it."""
    if not session.transcript:
        found = home(session).glob(f"sessions/*/*/*/rollout-*-{glob.escape(session.id)}.jsonl")
        session.transcript = str(next(found, os.devnull))
    return Path(session.transcript)


def home(session: Session) -> Path:
    return records.folder(session, "CODEX_HOME", ".codex")
