"""`status`."""

import os
import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from agent_notify.cli import listing, table
from agent_notify.cli.output import JsonFlag, complain, console, is_still_read, print_json, say
from agent_notify.relay import pairings
from agent_notify.worker import logins, sessions

if TYPE_CHECKING:
    from agent_notify.core.session import Session

ASK_MACHINES_EVERY = 15
REVIVE_EVERY = 10  # A status bar then brings back a worker that was killed.


class Format(StrEnum):
    SHORT = "short"
    WAYBAR = "waybar"
    XBAR = "xbar"


def status(
    watch: Annotated[bool, typer.Option("--watch", help="Keep it up to date.")] = False,
    count: Annotated[bool, typer.Option("--count", help="Print only the number waiting.")] = False,
    everywhere: Annotated[
        bool, typer.Option("--all", help="Also ask the machines of `relay add` what is working.")
    ] = False,
    form: Annotated[
        Format | None,
        typer.Option("--format", help="For tmux's line, for waybar, or for a menu bar."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the live sessions, those that wait for you first.

    Example: agent-notify status --format short
    """
    if form and (count or as_json):
        raise typer.BadParameter("--format goes with neither --count nor --json.")
    history = listing.open_history()
    shown: object = None
    elsewhere: list[listing.Row] = []
    rounds = 0
    is_screen = watch and sys.stdout.isatty() and not (count or as_json or form)
    while True:
        current = listing.follow(history)
        history = current or history
        live = sessions.live(current) if current else []
        if everywhere and not (count or form) and rounds % ASK_MACHINES_EVERY == 0:
            from agent_notify.cli.relay import machines

            elsewhere, failures = machines.other_rows(history.state)
            for failure in failures:
                complain(failure)
        if count or form:
            view: object = _for_a_bar([each for each in live if each.is_waiting], form)
        else:
            view = rows = _joined(listing.rows(history, live), elsewhere)
        if view != shown or is_screen:
            if count or form:
                # SwiftBar takes each menu that it is streamed to begin with this line.
                say(f"~~~\n{view}" if watch and form == Format.XBAR else str(view))
            elif as_json:
                print_json(rows)
            else:
                _print_sessions(rows, listing.quiet_lines(history), is_screen)
        shown = view
        if not (watch and is_still_read(after=1)):
            return
        rounds += 1
        if rounds % REVIVE_EVERY == 0 and not history.is_replaced():
            logins.revive(history, pairings.listening_logins(history.state))


def _joined(here: list[listing.Row], elsewhere: list[listing.Row]) -> list[listing.Row]:
    known = {(row["agent"], row["session"]) for row in here}
    return [*here, *(row for row in elsewhere if (row["agent"], row["session"]) not in known)]


def _for_a_bar(waiting: list["Session"], form: Format | None) -> str:
    if not form:
        return str(len(waiting))
    from agent_notify.cli import bars

    if form == Format.XBAR:
        return bars.xbar(waiting, os.path.abspath(sys.argv[0]))
    return bars.short(waiting) if form == Format.SHORT else bars.waybar(waiting)


def _print_sessions(rows: list[listing.Row], notes: list[str], clears: bool) -> None:
    if clears:
        print("\x1b[H\x1b[2J", end="")
    if not rows:
        say("No session is open.")
    elif sys.stdout.isatty():
        screen = console()
        screen.print(*table.fitted(rows, screen.width), sep="\n", no_wrap=True)
    else:
        say("\n".join(table.in_full(rows)))
    for line in notes:
        say(line)
