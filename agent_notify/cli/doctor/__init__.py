"""`doctor`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent_notify import paths
from agent_notify.cli.doctor import summary
from agent_notify.cli.output import JsonFlag, print_json, say
from agent_notify.errors import UserError

if TYPE_CHECKING:
    from agent_notify.core.checks import Check

FIELDS = ("subject", "name", "status", "detail", "fix")


def doctor(
    send: Annotated[
        bool, typer.Option("--send", help="Also send a test to each channel that is on.")
    ] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Also show the tips, and each check that passed.")
    ] = False,
    trial: Annotated[
        bool,
        typer.Option("--try", help="Post a banner, wait for your click, and ask what you saw."),
    ] = False,
    report: Annotated[
        bool, typer.Option("--report", help="Print what a bug report needs, with no private text.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Check each link from agent to screen.

    Gives the fix for each broken one, and exits 1 if there is any.

    Example: agent-notify doctor --send
    """
    if trial and not sys.stdin.isatty():
        raise UserError("--try asks what you saw, so it needs a terminal.")
    if report and as_json:
        raise typer.BadParameter("A report is text for people. Leave out --json.")
    found = run_checks(send)
    if trial:
        found += _try_banners()
    is_ok = all(check.status != "broken" for check in found)
    if as_json:
        print_json(
            {"ok": is_ok, "checks": [dict(zip(FIELDS, each, strict=False)) for each in found]}
        )
    elif report:
        _print_report(found)
    else:
        summary.print_checks(found, everything)
    raise typer.Exit(0 if is_ok else 1)


def run_checks(send: bool) -> "list[Check]":
    from agent_notify.cli.doctor import diagnosis

    return diagnosis.run(Path(paths.state_dir()), Path(paths.settings_file()), send)


def _try_banners() -> "list[Check]":
    from agent_notify.cli.doctor import trial

    return list(trial.run(Path(paths.state_dir())))


def _print_report(found: "list[Check]") -> None:
    from agent_notify.cli.doctor import report

    for line in report.lines(Path(paths.state_dir()), Path(paths.settings_file()), found):
        say(line)
