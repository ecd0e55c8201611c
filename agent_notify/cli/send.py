"""`send`."""

import codecs
import json
import sys
from typing import Annotated, Any

import typer

from agent_notify import paths
from agent_notify.cli import completion
from agent_notify.cli.output import JsonFlag, print_json, say
from agent_notify.core import receipts
from agent_notify.spool import client

MAX_STDIN = 64 * 1024
FROM_A_PIPE = 'To send what a command prints, write: agent-notify send TITLE "$(COMMAND)"'
_EXIT_CODES = {"submitted": 0, "suppressed": 0, "rejected": 1, "unknown": 3}
_OTHER_WAYS = {
    "terminal": "sent to the terminal",
    "terminal_bell": "rang the bell",
    "relayed": "relayed to the desktop",
    "unconfirmed": "handed to the desktop",
}
_BEFORE_THE_VERB = {
    "queued": "waiting to be",
    "sending": "being",
    "suppressed": "not",
    "rejected": "could not be",
    "unknown": "may have been",
}


def send(
    title: Annotated[str | None, typer.Argument(help="At most 256 bytes.")] = None,
    body: Annotated[str | None, typer.Argument(help="At most 4096 bytes.")] = None,
    category: Annotated[
        str | None,
        typer.Option(
            help="info (default), progress or attention.",
            autocompletion=completion.one_of("info", "progress", "attention"),
        ),
    ] = None,
    request_id: Annotated[
        str | None, typer.Option(help="Sending the same id again replays its receipt.")
    ] = None,
    navigation: Annotated[
        str | None,
        typer.Option(help="Whether a click returns here: best_effort (default), none or required."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Notify now and print the receipt.

    Without TITLE, reads the same fields as one JSON object on stdin. Exits 0 if submitted or
    suppressed, 1 if rejected, 2 for bad usage, and 3 if the outcome is unknown.

    Example: make test; agent-notify send "Tests are done" --category attention
    """
    fields = {"title": title, "body": body, "category": category}
    fields |= {"request_id": request_id, "navigation": navigation}
    given = {name: value for name, value in fields.items() if value is not None}
    try:
        receipt = client.send(paths.state_dir(), _read_stdin() | given if title is None else given)
    except _BadInput as error:
        receipt = receipts.without_channels(
            request_id or "", "rejected", "invalid_request", str(error)
        )
    if as_json:
        print_json(receipt)
    else:
        say(describe(receipt))
    raise typer.Exit(
        2 if receipt["reason"] == "invalid_request" else _EXIT_CODES[receipt["status"]]
    )


def describe(receipt: dict[str, Any]) -> str:
    """A line for each channel, or one for a request that reached none."""
    lines = [with_its_cause(each) for each in receipt["channels"] or [receipt]]
    if receipt["replayed"]:
        lines.append("This is the receipt of the first request with this id; nothing was sent now.")
    return "\n".join(lines)


def with_its_cause(delivery: dict[str, Any]) -> str:
    return f"{in_words(delivery)}. {delivery['explanation']}".strip()


def in_words(delivery: dict[str, Any]) -> str:
    """What became of it on one channel, for people. `--json` has the codes."""
    channel = delivery.get("channel", "all")
    status = delivery["status"]
    if channel == "all":
        return "may have been sent" if status == "unknown" else "no alert"
    verb = "handed to" if channel.startswith("command.") else "sent to"
    done = "shown on the desktop" if channel == "desktop" else f"{verb} {channel}"
    if status == "submitted":
        return _OTHER_WAYS.get(delivery["reason"], done)
    if channel == "desktop" and "terminal" in delivery["reason"]:
        done = "shown"
    return f"{_BEFORE_THE_VERB[status]} {done}"


class _BadInput(Exception):
    pass


def _read_stdin() -> dict[str, Any]:
    usage = 'Give a TITLE, or a JSON object such as {"title": "Done"} on stdin.'
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(MAX_STDIN + 1)
    if len(data) > MAX_STDIN:
        raise _BadInput("Stdin is longer than 64 KiB. The body may be 4096 bytes.")
    try:
        fields = json.loads(data) if data.strip() else None
    except (ValueError, RecursionError) as error:
        if not data.lstrip().startswith((b"{", codecs.BOM_UTF8)):
            raise _BadInput(f"{usage} {FROM_A_PIPE}") from None
        raise _BadInput(f"Stdin is not valid JSON: {error}. {usage}") from None
    if not isinstance(fields, dict):
        raise _BadInput(usage)
    return fields
