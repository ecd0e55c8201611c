"""`answer`."""

import shutil
import sys
from typing import Annotated, Any

import typer

from agent_notify.cli import completion
from agent_notify.cli.output import SESSION, JsonFlag, print_json, say
from agent_notify.errors import UserError

Json = dict[str, Any]
INDENT = "    "


def answer(
    session: Annotated[
        str | None, typer.Argument(help=SESSION, autocompletion=completion.sessions_or_choices)
    ] = None,
    choice: Annotated[
        str | None,
        typer.Argument(
            help="approve, deny, or an option's number.",
            autocompletion=completion.one_of("approve", "deny"),
        ),
    ] = None,
    request: Annotated[
        str | None, typer.Option(metavar="ID", help="The request that you were shown.")
    ] = None,
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="With deny: what to tell the agent.")
    ] = "",
    as_json: JsonFlag = False,
) -> None:
    """Show a session's open request, or answer it. It needs `setup --answer`.

    Without SESSION, it is the next request.
    In a terminal it shows the request and asks first. Elsewhere an answer needs --request.

    Example: agent-notify answer shop deny --reason "Use the staging database."
    """
    from agent_notify.cli import actions, listing

    if choice is None and session and session.lower() in ("approve", "deny"):
        choice = session
        session = None
    choice = choice and choice.lower()
    if reason and choice != "deny":
        raise typer.BadParameter("--reason goes with deny.")
    reason = actions.checked_reason(reason)
    history = listing.open_history()
    if session is None:
        chosen = listing.next_wait(history, must_be_blocked=True)
    else:
        chosen = listing.choose_blocked(history, session)
    is_in_a_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if choice is None:
        _only_show(listing.title(chosen), actions.open_requests(history, chosen), request, as_json)
        return
    if request is None and not is_in_a_terminal:
        actions.open_requests(history, chosen)  # If nothing can be answered, that matters more.
        raise typer.BadParameter("Outside a terminal, name the request with --request ID.")
    if is_in_a_terminal:
        found = actions.open_requests(history, chosen)
        shown = _named(found, request)
        if not _is_confirmed(listing.title(chosen), shown, found, choice):
            raise typer.Exit(1)
        request = shown["request"]
    receipt = actions.answer(history, chosen, str(request), choice, "the command line", reason)
    if as_json:
        print_json({"request": request, "choice": choice, **receipt})
    else:
        say(receipt["explanation"])
    raise typer.Exit(0 if receipt["status"] in ("answered", "sent") else 1)


def _only_show(title: str, found: list[Json], request: str | None, as_json: bool) -> None:
    shown = _named(found, request)
    if as_json:
        print_json(shown)
    else:
        say(_described(title, shown, found))
        say("To answer, run this again with a choice after the session's name.")


def _named(found: list[Json], request: str | None) -> Json:
    shown = next((each for each in found if request in (None, each["request"])), None)
    if not shown:
        raise UserError("That request is over.")
    return shown


def _is_confirmed(title: str, shown: Json, found: list[Json], choice: str) -> bool:
    """A request that would scroll off the screen is read in a pager, from its start."""
    from agent_notify.cli import dialogs

    described = _described(title, shown, found)
    if choice not in shown["choices"]:
        say(described)
        return True  # The worker refuses it, and the receipt says so.
    columns, lines = shutil.get_terminal_size()
    if len(dialogs.rows(described, columns)) + 2 > lines:
        return dialogs.confirm(title, shown, choice)
    say(described)
    return typer.confirm(f"Answer with {choice}?")


def _described(title: str, shown: Json, found: list[Json]) -> str:
    lines = [f"{title} asks, as request {shown['request']}:", ""]
    lines += [INDENT + line for line in shown["text"].split("\n")]
    lines += ["", f"Choices: {', '.join(shown['choices'])}."]
    if shown["gap"]:
        lines.append(f"{shown['gap']} Only its terminal can approve it: `agent-notify focus`.")
    if others := [each["request"] for each in found if each is not shown]:
        lines.append(f"Also open: {', '.join(others)}. Name one with --request.")
    return "\n".join(lines)
