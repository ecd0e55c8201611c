"""`setup` and `remove`."""

import dataclasses
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent_notify import paths
from agent_notify.agents import NAMES, label
from agent_notify.cli.output import JsonFlag, complain, print_json, say

if TYPE_CHECKING:
    from agent_notify.install.apply import Report

_WOULD = {"created": "would create", "updated": "would update", "deleted": "would delete"}


def _known(names: list[str] | None) -> list[str]:
    for name in names or []:
        if name not in NAMES:
            raise typer.BadParameter(f"{name!r} is not one of {', '.join(NAMES)}.")
    return list(dict.fromkeys(names or []))


Agents = Annotated[
    list[str] | None,
    typer.Option(
        "--agent", metavar="NAME", callback=_known, help=f"Only {', '.join(NAMES)}. Repeatable."
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would change; change nothing.")]


def setup(
    desktop: Annotated[bool, typer.Option("--desktop", help="Allow desktop banners.")] = False,
    webhook: Annotated[bool, typer.Option("--webhook", help="Allow your webhooks.")] = False,
    push: Annotated[bool, typer.Option("--push", help="Allow push to your phones.")] = False,
    mcp: Annotated[bool | None, typer.Option(help="Let agents notify in mid-task.")] = None,
    inbox: Annotated[
        bool | None, typer.Option(help="Let sessions message each other. Implies --mcp.")
    ] = None,
    agents: Agents = None,
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Wire the agents on this machine.

    Channel flags replace your earlier choice. With none it is kept, or is --desktop the first time.

    Example: agent-notify setup --desktop --webhook --mcp
    """
    from agent_notify.install import setup as flow

    if inbox and mcp is False:
        raise typer.BadParameter("--inbox needs the MCP server. Leave out --no-mcp.")
    flags = {"desktop": desktop, "webhook": webhook, "push": push}
    choice = flow.Choice(frozenset(name for name in flags if flags[name]), mcp, inbox)
    state = Path(paths.state_dir())
    reports = flow.run(state, agents or [], choice, dry_run)
    if not dry_run:
        flow.prove(state, reports)
    granted = sorted({name for report in reports for name in report.granted})
    reports, todo = [report for report in reports if report.agent], flow.advice(state, granted)
    if as_json:
        _print_json(reports, dry_run, granted=granted, todo=todo)
    else:
        _print_setup(reports, dry_run, todo)
        if not dry_run and sys.stdin.isatty() and sys.stdout.isatty():
            _try_a_banner(state)
    _exit_on_errors(reports, "setup")


def remove(
    agents: Agents = None,
    purge: Annotated[bool, typer.Option("--purge", help="Delete settings and history.")] = False,
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Stop the alerts, and take out exactly what setup added.

    Example: agent-notify remove --dry-run
    """
    from agent_notify.install import remove as flow

    reports, purged = flow.run(Path(paths.state_dir()), agents or [], purge, dry_run)
    if as_json:
        _print_json(reports, dry_run, purged=purged)
    else:
        for report in reports:
            _print_report(report, "would be switched off" if dry_run else "switched off", dry_run)
        if not reports:
            say("Nothing to remove from any agent's files.")
        for path in purged:
            say(f"{'Would delete' if dry_run else 'Deleted'} {path}")
    _exit_on_errors(reports, "remove")


def _print_setup(reports: "list[Report]", dry_run: bool, todo: list[str]) -> None:
    for report in reports:
        _print_report(report, "incomplete" if report.errors else ", ".join(report.granted), dry_run)
    if not reports:
        say(f"No agent found ({', '.join(map(label, NAMES))}). Run setup again once you have one.")
        say("`agent-notify send` works without one.")
    if not dry_run and any({*report.files.values()} - {"unchanged"} for report in reports):
        todo = [*todo, "Restart the sessions that are already open."]
    for line in todo:
        say(f"To do: {line}")


def _print_report(report: "Report", summary: str, dry_run: bool) -> None:
    say(f"{label(report.agent)}: {summary}")
    for path, action in report.files.items():
        say(f"  {_WOULD.get(action, action) if dry_run else action} {path}")
    for line in report.todo:
        say(f"  To do: {line}")


def _print_json(reports: "list[Report]", dry_run: bool, **more: list[str]) -> None:
    print_json({"dry_run": dry_run, "agents": [*map(dataclasses.asdict, reports)], **more})


def _exit_on_errors(reports: "list[Report]", command: str) -> None:
    if errors := [error for report in reports for error in report.errors]:
        for error in errors:
            complain(error)
        complain(f"Mend what is named above, then run {command} again.")
        raise typer.Exit(1)


def _try_a_banner(state: Path) -> None:
    from agent_notify.cli.send import describe
    from agent_notify.spool import client

    receipt = client.send(str(state), {"title": "agent-notify", "body": "This is a test."})
    say(f"Test notification: {describe(receipt)}")
    if receipt["status"] != "submitted" or not typer.confirm("Did it appear?", default=True):
        say("`agent-notify doctor` shows what is in the way.")
