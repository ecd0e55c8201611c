"""`doctor`."""

from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from agent_notify import paths
from agent_notify.cli.output import JsonFlag, print_json, say

_MARKS = {"ok": "ok    ", "note": "note  ", "broken": "BROKEN"}


def doctor(
    send: Annotated[
        bool, typer.Option("--send", help="Also send a test to each channel that is granted.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Check each link from agent to screen.

    Gives the fix for each broken one, and exits 1 if there is any.

    Example: agent-notify doctor --send
    """
    from agent_notify.cli import checks

    found = checks.run(Path(paths.state_dir()), Path(paths.settings_file()), send)
    broken = sum(check.status == "broken" for check in found)
    if as_json:
        print_json({"ok": not broken, "checks": [check._asdict() for check in found]})
    else:
        for subject, group in groupby(found, lambda check: check.subject):
            say(subject)
            for check in group:
                say(f"  {_MARKS[check.status]}  {check.name}: {check.detail}")
                if check.fix:
                    say(f"          Fix: {check.fix}")
        say(f"\n{broken} broken." if broken else "\nNothing is broken.")
    raise typer.Exit(1 if broken else 0)
