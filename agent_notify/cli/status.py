"""`status`."""

import sys
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agent_notify.cli.output import JsonFlag, print_json, print_table, say

if TYPE_CHECKING:
    from agent_notify.store.history import History

REVIVE_EVERY = 10  # A status bar then brings back a worker that was killed.


def status(
    watch: Annotated[bool, typer.Option("--watch", help="Keep it up to date.")] = False,
    count: Annotated[bool, typer.Option("--count", help="Print only the number waiting.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List the live sessions, those that wait for you first.

    Example: agent-notify status --count
    """
    from agent_notify.cli import listing
    from agent_notify.store import logins, sessions

    history = listing.open_history()
    shown: Any = None
    rounds = 0
    is_screen = watch and sys.stdout.isatty() and not (count or as_json)
    while True:
        current = listing.follow(history)
        history, live = current or history, sessions.live(current) if current else []
        view: Any = sum(each.is_waiting for each in live) if count else listing.rows(history, live)
        if is_screen:
            print("\x1b[H\x1b[2J", end="")
        if view != shown or is_screen:
            if count or as_json:
                print_json(view)
            else:
                _print_sessions(history, view)
        if not watch:
            return
        shown = view
        time.sleep(1)
        rounds += 1
        if rounds % REVIVE_EVERY == 0 and not history.is_replaced():
            logins.revive(history)


def _print_sessions(history: "History", rows: list[dict[str, Any]]) -> None:
    from agent_notify.cli import listing

    if rows:
        print_table(listing.COLUMNS, listing.cells(rows))
    else:
        say("No session is open.")
    for line in listing.snooze_lines(history):
        say(line)
