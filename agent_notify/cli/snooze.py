"""`snooze`."""

import time
from typing import Annotated

import typer

from agent_notify.cli import completion
from agent_notify.cli.output import SESSION, JsonFlag, print_json, say


def snooze(
    duration: Annotated[
        str | None,
        typer.Argument(
            help="Such as 30m or 1h30m; a time such as 14:30; or off.",
            autocompletion=completion.one_of("30m", "1h", "off"),
        ),
    ] = None,
    session: Annotated[
        str | None,
        typer.Option(help=f"Only this session. {SESSION}", autocompletion=completion.sessions),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Quiet every kind.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Quiet finishes, info and progress for a while, or show what is snoozed.

    Approvals and questions still come. With --all they are told when the snooze ends.

    Example: agent-notify snooze 45m --session shop
    """
    from agent_notify.cli import actions, listing

    if duration is None and (session or everything):
        raise typer.BadParameter("Say for how long, such as 30m, or until when, such as 14:30.")
    history = listing.open_history()
    if duration is None:
        snoozes = history.snoozes(time.time())
        if as_json:
            print_json([_as_json(each.until, each.everything, each.scope) for each in snoozes])
        else:
            say("\n".join(listing.quiet_lines(history)) or "Nothing is snoozed.")
        return
    scope = "" if session is None else listing.choose(history, session).key
    new = actions.snooze(history, scope, duration, everything)
    if as_json:
        print_json(_as_json(new.until if new else None, bool(new and everything), scope))
    else:
        say(listing.snooze_line(history, new) if new else "The snooze is off.")
        if new and duration.strip().isdecimal():
            say(f"A bare number is seconds. For minutes, write {duration.strip()}m.")
        if hours := listing.quiet_hours_line(history.state):
            say(hours)


def _as_json(until: float | None, everything: bool, scope: str) -> dict[str, object]:
    return {"until": until, "all": everything, "session": scope.partition(":")[2] or None}
