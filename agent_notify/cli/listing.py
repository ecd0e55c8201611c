"""The live sessions as people read them, and the one that a person names."""

import time
from pathlib import Path
from typing import Any

from agent_notify import agents, config, paths, terminals
from agent_notify.cli import table
from agent_notify.core import wording
from agent_notify.core.events import Origin
from agent_notify.core.notices import Snooze
from agent_notify.core.session import Session
from agent_notify.errors import UserError
from agent_notify.spool import origin
from agent_notify.store.history import FILE, History
from agent_notify.system import probes, processes
from agent_notify.text import dotted
from agent_notify.worker import sessions

Row = dict[str, Any]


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
                "dismissed": bool(session.wait and session.wait.is_blocked and session.wait.seen),
                "snoozed": session.is_snoozed,
                "disabled": session.is_disabled,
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


def title(session: Session) -> str:
    return dotted(agents.label(session.agent), session.name or session.id)


def choose(history: History, name: str, or_ended: bool = False) -> Session:
    """The live session that `name` fits. The error lists the candidates as `status` does."""
    live = sessions.live(history)
    try:
        try:
            return sessions.named(live, name)
        except sessions.NotFound:
            if found := _in_the_pane_named(history, live, name):
                return found
            if not or_ended:
                raise
            return sessions.named(history.sessions(), name)
    except sessions.NotFound as error:
        listed = f"These are open:{_as_lines(history, live)}" if live else "None is open."
        raise UserError(f"{error.problem} {listed}") from None
    except sessions.Unclear as error:
        raise UserError(error.problem + _as_lines(history, error.candidates)) from None


def choose_blocked(history: History, name: str) -> Session:
    """As `choose`, except that of several which fit, the only one that is blocked is taken."""
    try:
        return sessions.named(sessions.live(history), name)
    except sessions.Unclear as error:
        blocked = [each for each in error.candidates if each.wait and each.wait.is_blocked]
        return blocked[0] if len(blocked) == 1 else choose(history, name)


def next_wait(history: History, must_be_blocked: bool = False) -> Session:
    waiting = [each for each in sessions.live(history) if each.is_waiting]
    found = [each for each in waiting if sessions.is_active(each) or not must_be_blocked]
    if not found:
        raise UserError(
            "No session is asking anything." if must_be_blocked else "Nothing is waiting."
        )
    return min(found, key=lambda each: bool(each.wait and each.wait.seen))


def in_this_pane(history: History) -> Session:
    """The session whose agent ran this command, or else the one on this terminal."""
    here = Origin(origin.variables(), origin.ancestors())
    processes.complete_ancestors(here)
    live = sessions.live(history)
    tty = terminals.locate(here, "").tty
    above = [each for each in live if each.pid in here.ancestors]
    beside = [each for each in live if tty and history.terminal(each.key).tty == tty]
    if not (found := [each for each in above if each in beside] or above or beside):
        raise UserError("No session runs in this terminal. Name one: `rename SESSION NAME`.")
    return max(found, key=lambda each: each.updated)


def quiet_lines(history: History) -> list[str]:
    """What keeps alerts back just now: each snooze, and the quiet hours."""
    return [*snooze_lines(history), *filter(None, [quiet_hours_line(history.state)])]


def quiet_hours_line(state: Path) -> str:
    from agent_notify.core.policy import is_within

    now = time.localtime()
    quiet = config.of_state(state).settings().quiet
    if not (quiet.hours and is_within(now.tm_hour * 60 + now.tm_min, *quiet.hours)):
        return ""
    hour, minute = divmod(quiet.hours[1], 60)
    exceptions = f", except for {', '.join(quiet.except_)}" if quiet.except_ else ""
    return f"Quiet hours keep alerts back until {hour:02}:{minute:02}{exceptions}."


def snooze_lines(history: History) -> list[str]:
    return [snooze_line(history, snooze) for snooze in history.snoozes(time.time())]


def snooze_line(history: History, snooze: Snooze) -> str:
    what = "All alerts" if snooze.everything else "Finishes, info and progress"
    session = history.session(snooze.scope)
    whose = f" of {session.name or session.id}" if session else ""
    left = snooze.until - time.time()
    until = time.strftime("%H:%M" if left < 86_400 else "%b %d %H:%M", time.localtime(snooze.until))
    return f"{what}{whose} are snoozed until {until}, for {wording.duration(left)}."


def _in_the_pane_named(history: History, live: list[Session], name: str) -> Session | None:
    with probes.asking_once():
        places = {each.key: terminals.names(history.terminal(each.key)) for each in live}
    wanted = name.strip().casefold()
    found = [each for each in live if wanted and wanted in map(str.casefold, places[each.key])]
    waiting = [each for each in found if each.is_waiting]
    if len(found) > 1 and len(waiting) != 1:
        raise sessions.Unclear(f"{name[:80]!r} has {len(found)} sessions. Name one of them:", found)
    return next(iter(waiting or found), None)


def _as_lines(history: History, candidates: list[Session]) -> str:
    return "".join(f"\n  {line}" for line in table.in_full(rows(history, candidates[:30]))[1:])
