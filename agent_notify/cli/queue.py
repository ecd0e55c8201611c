"""`focus`, `dismiss`, `rename` and `pick`: working through the sessions that wait."""

import re
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent_notify.cli import completion
from agent_notify.cli.output import SESSION, JsonFlag, print_json, say
from agent_notify.errors import UserError
from agent_notify.text import counted

if TYPE_CHECKING:
    from agent_notify.core.session import Session
    from agent_notify.store.history import History

OptionalSession = Annotated[
    str | None, typer.Argument(help=SESSION, autocompletion=completion.sessions)
]


def focus(
    session: OptionalSession = None,
    attach: Annotated[
        bool, typer.Option("--attach", help="Show its tmux in this terminal.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Go to the next wait, or to a session's terminal. Repeat it to work through the queue.

    Example: agent-notify focus shop
    """
    from agent_notify import terminals
    from agent_notify.cli import actions, listing

    history = listing.open_history()
    queue = (
        _queue(history) if session is None else [listing.choose(history, session, or_ended=True)]
    )
    lines = []
    skipped = []
    may_attach = sys.stdin.isatty() and sys.stdout.isatty() and not as_json
    for chosen in queue:
        if attach and (
            command := terminals.attach_command(history.terminal(chosen.key), always=True)
        ):
            actions.note_arrival(history, chosen)
            actions.attach(command)
        arrival = actions.go_to(history, chosen)
        if may_attach and (command := actions.attach_command(history, chosen, arrival)):
            actions.note_arrival(history, chosen)
            actions.attach(command)
        lines.append(f"{listing.title(chosen)}: {arrival.message}")
        if arrival.reached != "none":
            break
        skipped.append({"session": chosen.id, "message": arrival.message})
    if as_json:
        whose = {"agent": chosen.agent, "session": chosen.id, "name": chosen.name}
        print_json(arrival._asdict() | whose | {"skipped": skipped})
    else:
        if session is None and not chosen.is_waiting:
            say("Nothing is waiting.")
        for line in lines[:-1]:
            say(f"Skipped {line}")
        say(lines[-1])
    raise typer.Exit(1 if arrival.reached == "none" else 0)


def click(token: str, state: Annotated[Path, typer.Option()]) -> None:
    """What a banner runs when it is clicked. Any web page can open its URL, so it takes a token."""
    from agent_notify.cli import actions
    from agent_notify.relay import clicks
    from agent_notify.spool import client
    from agent_notify.store.history import History

    found = re.fullmatch(r"(?:agent-notify:)?([0-9a-f]{32})/?", token)
    if not found or not (notice := (history := History(state)).notice(found[1])):
        press = found and client.ask(str(state), "press", None, {"token": found[1]})  # A button.
        if press and press["status"] in ("answered", "sent"):
            return
        raise UserError("That notification is not in the history.")
    arrival = clicks.go_to(state, history.terminal(notice.terminal))
    say(arrival.message)
    history.note_click(notice.token, arrival.message)
    if notice.host and arrival.reached == "none":
        client.ask(
            str(state), "failed_click", None, {"token": notice.token, "message": arrival.message}
        )
    session = history.session(notice.session_key)
    if session and session.wait and session.wait.token == notice.token:
        actions.note_arrival(history, session)
    raise typer.Exit(1 if arrival.reached == "none" else 0)


def dismiss(
    session: OptionalSession = None,
    everything: Annotated[bool, typer.Option("--all", help="Also the blocked waits.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Mark finishes and failures as seen: all of them, or one session's.

    For a blocked wait that you name, it takes down the alerts. That wait stays in `status`.

    Example: agent-notify dismiss shop
    """
    from agent_notify.cli import actions, listing
    from agent_notify.store.history import DAY
    from agent_notify.worker import sessions

    history = listing.open_history()
    if session is not None:
        chosen = [listing.choose(history, session)]
    else:
        # The banner of a headless run outlasts its session.
        everyone = sessions.live(history) + history.sessions_ended_since(time.time() - DAY)
        chosen = [each for each in everyone if everything or not sessions.is_active(each)]
    chosen = [each for each in chosen if each.wait and not each.wait.seen]
    actions.mark_seen(history, chosen)
    if as_json:
        print_json({"dismissed": [each.id for each in chosen]})
        return
    say(f"Dismissed {counted(len(chosen), 'wait')}." if chosen else "There is nothing to dismiss.")
    for each in chosen:
        if sessions.is_active(each):
            say(f"{listing.title(each)} still needs your answer, so it stays in `status`.")


def rename(
    session: Annotated[str, typer.Argument(help=SESSION, autocompletion=completion.sessions)],
    name: Annotated[
        str | None, typer.Argument(help='At most 64 characters; "" takes it off.')
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Name a session, on its banners and in `status`.

    With one argument, that is the name for the session in this pane.

    Example: agent-notify rename shop "checkout fix"
    """
    from agent_notify.cli import actions, listing

    history = listing.open_history()
    chosen = listing.in_this_pane(history) if name is None else listing.choose(history, session)
    new_name = actions.rename(history, chosen, session if name is None else name)
    if as_json:
        print_json({"session": chosen.id, "name": new_name})
    else:
        say(f"{listing.title(chosen)} is now called {new_name or chosen.id}.")


def pick() -> None:
    """Work through the sessions by keyboard, in a live list.

    Example: tmux display-popup -E -w 84 agent-notify pick
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UserError("`pick` needs a terminal. In a script, use `status --json` and `focus`.")
    from agent_notify.cli import actions, listing
    from agent_notify.cli.pick.app import Picker

    outcome = Picker(listing.open_history()).run()
    if isinstance(outcome, list):
        actions.attach(outcome)
    elif outcome:
        say(outcome)


def _queue(history: "History") -> list["Session"]:
    """The waits that the user has not gone to come first. A blocked one then comes round again."""
    from agent_notify.worker import sessions

    live = sessions.live(history)
    waiting = [each for each in live if each.is_waiting]
    waiting.sort(key=lambda each: each.wait.arrived_at if each.wait else 0)
    queue = waiting or [each for each in live if not each.wait][:1]
    if not queue:
        raise UserError("Nothing is waiting." if live else "No session is open, so nothing waits.")
    return queue
