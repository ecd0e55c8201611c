"""The live sessions as people read them, and the one that a person names."""

import time
from pathlib import Path
from typing import Any

from agent_notify import agents, paths, terminals
from agent_notify.core import wording
from agent_notify.core.notices import Snooze
from agent_notify.core.session import Session
from agent_notify.errors import UserError
from agent_notify.store import lookup, sessions
from agent_notify.store.history import FILE, History
from agent_notify.system import probes
from agent_notify.text import dotted

Row = dict[str, Any]
COLUMNS = ("State", "For", "Agent", "Name", "Where", "Session")


def open_history() -> History:
    return History(Path(paths.state_dir()))


def follow(history: History) -> History | None:
    """For a command that goes on: the history as it is now, or None while it is purged."""
    if not history.is_replaced():
        return history
    return History(history.state) if (history.state / FILE).exists() else None


def rows(history: History, shown: list[Session]) -> list[Row]:
    """The sessions as `status --json` gives them."""
    with probes.asking_once():
        return [
            {
                "agent": session.agent,
                "session": session.id,
                "state": session.state,
                "waiting": session.is_waiting,
                "seen": session.is_seen,
                "since": sessions.since(session),
                "name": session.name,
                "project": session.project,
                "branch": session.branch,
                "title": session.title,
                "host": session.host,
                "where": terminals.where(history.terminal(session.key)),
            }
            for session in shown
        ]


def cells(shown: list[Row]) -> list[tuple[str, ...]]:
    """The text under each of COLUMNS."""
    ids = [row["session"] for row in shown]
    return [
        (
            f"{row['state']}, seen" if row["seen"] else row["state"],
            wording.duration(time.time() - row["since"]),
            agents.label(row["agent"]),
            dotted(row["name"], row["title"]),
            row["where"],
            _shortest_prefix(row["session"], ids),
        )
        for row in shown
    ]


def title(session: Session) -> str:
    return dotted(agents.label(session.agent), session.name or session.id)


def choose(history: History, name: str, or_ended: bool = False) -> Session:
    """The live session that `name` fits. The error lists the candidates as `status` does."""
    live = sessions.live(history)
    try:
        try:
            return lookup.one(live, name)
        except lookup.NotFound:
            if not or_ended:
                raise
            return lookup.one(history.sessions(), name)
    except lookup.NotFound as error:
        listed = f"These are open:{_as_lines(history, live)}" if live else "None is open."
        raise UserError(f"{error.problem} {listed}") from None
    except lookup.Unclear as error:
        raise UserError(error.problem + _as_lines(history, error.candidates)) from None


def choose_blocked(history: History, name: str) -> Session:
    """As `choose`, except that of several which fit, the only one that is blocked is taken."""
    try:
        return lookup.one(sessions.live(history), name)
    except lookup.Unclear as error:
        blocked = [each for each in error.candidates if each.wait and each.wait.is_blocked]
        return blocked[0] if len(blocked) == 1 else choose(history, name)


def snooze_lines(history: History) -> list[str]:
    return [snooze_line(history, snooze) for snooze in history.snoozes(time.time())]


def snooze_line(history: History, snooze: Snooze) -> str:
    what = "All alerts" if snooze.everything else "Finishes, info and progress"
    session = history.session(snooze.scope)
    whose = f" of {session.name or session.id}" if session else ""
    left = snooze.until - time.time()
    until = time.strftime("%H:%M" if left < 86_400 else "%b %d %H:%M", time.localtime(snooze.until))
    return f"{what}{whose} are snoozed until {until}, for {wording.duration(left)}."


def _as_lines(history: History, candidates: list[Session]) -> str:
    table = cells(rows(history, candidates[:30]))
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    padded = (map(str.ljust, line, widths) for line in table)
    return "".join(f"\n  {'  '.join(line).rstrip()}" for line in padded)


def _shortest_prefix(id: str, ids: list[str]) -> str:
    """The shortest start of the id that is still of use as SESSION."""
    for length in range(8, len(id)):
        if sum(other.startswith(id[:length]) for other in ids) == 1:
            return id[:length]
    return id
