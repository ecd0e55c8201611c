"""`answer`."""

import sys
from typing import Annotated, Any

import typer

from agent_notify.cli.output import SESSION, JsonFlag, print_json, say
from agent_notify.errors import UserError


def answer(
    session: Annotated[str, typer.Argument(help=SESSION)],
    choice: Annotated[
        str | None, typer.Argument(help="approve, deny, or an option's number.")
    ] = None,
    request: Annotated[
        str | None, typer.Option(metavar="ID", help="The request that you were shown.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show a session's open request, or answer it. It needs `setup --answer`.

    In a terminal it shows the request and asks first. Elsewhere an answer needs --request.

    Example: agent-notify answer shop approve
    """
    from agent_notify.cli import actions, listing

    history = listing.open_history()
    chosen = listing.choose_blocked(history, session)
    if choice is None or request is None:
        found = actions.open_requests(history, chosen)
        shown = next((each for each in found if request in (None, each["request"])), None)
        if not shown:
            raise UserError("That request is over.")
        if choice is None and as_json:
            print_json(shown)
            return
        if choice is not None and not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise typer.BadParameter("Outside a terminal, name the request with --request ID.")
        others = [each["request"] for each in found if each is not shown]
        _show(listing.title(chosen), shown, others)
        if choice is None:
            say("To answer, run this again with a choice after the session's name.")
            return
        if choice.lower() in shown["choices"] and not typer.confirm(f"Answer with {choice}?"):
            raise typer.Exit(1)
        request = shown["request"]
    receipt = actions.answer(history, chosen, request, choice.lower(), "the command line")
    if as_json:
        print_json({"request": request, "choice": choice.lower(), **receipt})
    else:
        say(receipt["explanation"])
    raise typer.Exit(0 if receipt["status"] in ("answered", "sent") else 1)


def _show(title: str, request: dict[str, Any], others: list[str]) -> None:
    say(f"{title} asks, as request {request['request']}:\n")
    say("\n".join(f"    {line}" for line in request["text"].split("\n")))
    say(f"\nChoices: {', '.join(request['choices'])}.")
    if request["kind"] == "approval" and "approve" not in request["choices"]:
        say("It cannot be shown whole here, so only its terminal can approve it.")
    if others:
        say(f"Also open: {', '.join(others)}. Name one with --request.")
