"""A lead's team, as Claude Code keeps it on disk.

A Stop lists idle teammates as running, and no hook says that one has been given more work.
"""

import json
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from agent_notify.agents.claude import status
from agent_notify.core.session import Session, remember
from agent_notify.fields import items, pick, text
from agent_notify.system import processes

DELIVERY = 10.0  # A message is read, and a teammate's process starts, within this many seconds.

_pids: dict[str, int] = {}  # Each teammate's process is kept, since searching for it is slow.


class Team(NamedTuple):
    has_panes: bool  # Its teammates are sessions of their own.
    is_working: bool  # One of those works, or a message is about to wake somebody.
    changed: float


def read(session: Session, now: float) -> Team | None:
    for path in status.folder(session).glob("teams/*/config.json"):
        config, changed = _load(path)
        # The process stays the lead when `/clear` gives its session a new id.
        if text(config, "leadSessionId") == session.id or _is_led_by(config, session.pid, now):
            return _team(path.parent, items(config, "members"), changed, now)
    return None


def _is_led_by(config: object, pid: int, now: float) -> bool:
    """A team that was left behind may name an earlier process with the same id."""
    claimed = pick(config, "leadProcess", "claimedAt")
    is_same_id = pick(config, "leadProcess", "pid") == pid
    return is_same_id and isinstance(claimed, int) and now - claimed / 1000 < processes.age(pid) + 1


def _team(folder: Path, members: list[object], changed: float, now: float) -> Team:
    in_panes = [member for member in members if text(member, "backendType") != "in-process"]
    is_working = any(
        now - changed < DELIVERY or _is_alive(text(member, "agentId"))
        for member in in_panes
        if pick(member, "isActive") is not False
    )
    for inbox in folder.glob("inboxes/*.json"):
        messages, written = _load(inbox)
        has_unread = any(pick(message, "read") is False for message in items(messages))
        is_working = is_working or (has_unread and now - written < DELIVERY)
        changed = max(changed, written)
    return Team(bool(in_panes), is_working, changed)


def _is_alive(agent_id: str) -> bool:
    """A teammate whose pane was closed stays on the list as active."""
    known = [_pids.pop(agent_id)] if agent_id in _pids else []
    for process in chain(processes.existing(known), processes.everyone()):
        if agent_id in processes.arguments(process):
            remember(_pids, agent_id, process.pid)
            return True
    return False


def _load(path: Path) -> tuple[object, float]:
    """The file's content and when it was written. One that is half written has none."""
    try:
        return json.loads(path.read_bytes()), path.stat().st_mtime
    except (OSError, ValueError):
        return None, 0.0
