"""`status`, `focus` and `snooze`."""

import re
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agent_notify import agents, paths
from agent_notify.cli.output import JsonFlag, print_json, print_table, say
from agent_notify.errors import UserError

if TYPE_CHECKING:
    from agent_notify.store.history import History

SESSION = "An id, a unique prefix of one, or a project or agent name that fits one session."


def status(
    watch: Annotated[bool, typer.Option("--watch", help="Keep it up to date.")] = False,
    count: Annotated[bool, typer.Option("--count", help="Print only the number waiting.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List the live sessions, those that wait for you first.

    Example: agent-notify status --count
    """
    history, shown = open_history(), None
    is_screen = watch and sys.stdout.isatty() and not (count or as_json)
    while True:
        rows = _rows(history)
        view = sum(row["waiting"] for row in rows) if count else rows
        if is_screen:
            print("\x1b[H\x1b[2J", end="")
        if view != shown or is_screen:
            if count or as_json:
                print_json(view)
            else:
                _print_sessions(rows)
        if not watch:
            return
        shown = view
        time.sleep(1)


def focus(
    session: Annotated[str | None, typer.Argument(help=SESSION)] = None, as_json: JsonFlag = False
) -> None:
    """Go to a session's terminal; by default, the first in `status`.

    Example: agent-notify focus shop
    """
    from agent_notify.store import lookup, sessions

    history = open_history()
    live = sessions.live(history)
    if session is None and not live:
        raise UserError("No session is open, so there is no terminal to go to.")
    try:
        chosen = live[0] if session is None else lookup.one(live, session)
    except lookup.NotFound:
        chosen = lookup.one(history.sessions(), session or "")
    _go_to(history, chosen.key, as_json)


def click(token: str, state: Annotated[Path, typer.Option()]) -> None:
    """What a banner runs when it is clicked. Any web page can open its URL, so it takes a token."""
    from agent_notify.store.history import History

    found = re.fullmatch(r"(?:agent-notify:)?([0-9a-f]{32})/?", token)
    if not found or not (notice := (history := History(state)).notice(found[1])):
        raise UserError("That notification is not in the history.")
    _go_to(history, notice.terminal, as_json=False)


def snooze(
    duration: Annotated[str, typer.Argument(help="Such as 30m or 1h30m; or off.")],
    session: Annotated[str | None, typer.Option(help=f"Only this session. {SESSION}")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Quiet every kind.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Quiet finishes, info and progress for a while. Approvals and questions still come.

    Example: agent-notify snooze 45m --session shop
    """
    from agent_notify import config
    from agent_notify.core import wording
    from agent_notify.core.notices import Snooze
    from agent_notify.store import lookup, sessions

    seconds = 0 if duration.strip().lower() == "off" else config.parse_duration(duration)
    history = open_history()
    chosen = None if session is None else lookup.one(sessions.live(history), session)
    scope, until = chosen.key if chosen else "", time.time() + seconds
    if seconds:
        history.snooze(Snooze(scope, until, everything))
    else:
        history.end_snoozes(scope)
    if as_json:
        result = {"until": until if seconds else None, "all": everything and seconds > 0}
        print_json(result | {"session": chosen and chosen.id})
    elif seconds:
        what = "All alerts" if everything else "Finishes, info and progress"
        whose = f" of {chosen.project or chosen.id}" if chosen else ""
        say(f"{what}{whose} are snoozed for {wording.duration(seconds)}.")
    else:
        say("The snooze is off.")


def open_history() -> "History":
    from agent_notify.store.history import History

    return History(Path(paths.state_dir()))


def _rows(history: "History") -> list[dict[str, Any]]:
    from agent_notify.store import sessions

    return [
        {
            "agent": session.agent,
            "session": session.id,
            "state": session.state,
            "waiting": session.wait is not None,
            "since": sessions.since(session),
            "project": session.project,
            "branch": session.branch,
            "title": session.title,
        }
        for session in sessions.live(history)
    ]


def _print_sessions(rows: list[dict[str, Any]]) -> None:
    from agent_notify.core.wording import duration

    if not rows:
        say("No session is open.")
        return
    table = [
        (
            row["state"],
            duration(time.time() - row["since"]),
            agents.label(row["agent"]),
            " · ".join(filter(None, (row["project"], row["branch"], row["title"]))),
            _prefix(row["session"], [other["session"] for other in rows if other is not row]),
        )
        for row in rows
    ]
    print_table(("State", "For", "Agent", "Project", "Session"), table)


def _prefix(name: str, others: list[str]) -> str:
    """The shortest that is still of use as SESSION."""
    prefixes = (name[:length] for length in range(8, len(name)))
    return next((p for p in prefixes if not any(other.startswith(p) for other in others)), name)


def _go_to(history: "History", terminal: str, as_json: bool) -> None:
    from agent_notify.terminals import go_to

    arrival = go_to(history.terminal(terminal))
    if as_json:
        print_json({"reached": arrival.reached, "message": arrival.message})
    else:
        say(arrival.message)
    raise typer.Exit(1 if arrival.reached == "none" else 0)
