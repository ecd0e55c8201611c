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

NEXT_STEPS = """
`agent-notify status` shows who is waiting, and `agent-notify focus` takes you there.
Banners are silent. For a sound, run `agent-notify config set desktop.sound true`."""
TO_ANSWER = """\
Answer with `agent-notify answer`, in `pick`, or with Deny on a banner. For Approve there too, run
`agent-notify config set desktop.detail request`, which lets a banner show the command."""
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
    phone: Annotated[
        str | None,
        typer.Option(metavar="[URL]", help="Add an ntfy topic; with no URL, a new one on ntfy.sh."),
    ] = None,
    mcp: Annotated[bool | None, typer.Option(help="Let agents notify in mid-task.")] = None,
    inbox: Annotated[
        bool | None, typer.Option(help="Let sessions message each other. Implies --mcp.")
    ] = None,
    answer: Annotated[
        bool | None, typer.Option(help="Let you approve, deny or choose from outside the terminal.")
    ] = None,
    agents: Agents = None,
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Wire the agents on this machine.

    Channel flags replace your earlier choice. With none it is kept, or is --desktop the first time.

    Example: agent-notify setup --desktop --webhook --mcp
    """
    from agent_notify.install import phone as phones
    from agent_notify.install import setup as flow

    if inbox and mcp is False:
        raise typer.BadParameter("--inbox needs the MCP server. Leave out --no-mcp.")
    flags = {"desktop": desktop, "webhook": webhook, "push": push}
    choice = flow.Choice(
        frozenset(name for name in flags if flags[name]), mcp, inbox, phone is not None, answer
    )
    state, settings_file = Path(paths.state_dir()), Path(paths.default_settings_file())
    topic = None if phone is None else phones.choose(settings_file, phone)
    if topic and not dry_run:
        phones.save(settings_file, topic)
    reports = flow.run(state, agents or [], choice, dry_run)
    if not dry_run:
        flow.prove(state, reports)
    granted = sorted({name for report in reports for name in report.granted})
    todo = flow.prepare_channels(state, granted, dry_run)
    reports = [report for report in reports if report.agent]
    if as_json:
        _print_json(reports, dry_run, granted=granted, todo=todo, phone=topic and topic.link)
    else:
        _print_setup(reports, dry_run, todo)
        if topic:
            _print_phone(topic.link, dry_run)
        if not dry_run and sys.stdin.isatty() and sys.stdout.isatty():
            _try_a_banner(state)
        if not dry_run and not any(report.errors for report in reports):
            say(f"{NEXT_STEPS}\n{TO_ANSWER}" if answer else NEXT_STEPS)
    _exit_on_errors(reports, "setup")


def with_phone_value(args: list[str]) -> list[str]:
    """Typer has no option whose value is optional, so a bare `--phone` is given an empty one."""
    if args[:1] != ["setup"]:
        return args
    following = [*args[1:], "-"]
    pairs = zip(args, following, strict=True)
    return [f"{arg}=" if arg == "--phone" and then.startswith("-") else arg for arg, then in pairs]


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
        if not _of_agents(reports):
            say("Nothing to remove from any agent's files.")
        elif not dry_run:
            say("Restart the sessions that are open. Until then they run our hooks, to no effect.")
        for path in purged:
            say(f"{'Would delete' if dry_run else 'Deleted'} {path}")
    _exit_on_errors(reports, "remove")


def _print_setup(reports: "list[Report]", dry_run: bool, todo: list[str]) -> None:
    for report in reports:
        _print_report(report, "incomplete" if report.errors else ", ".join(report.granted), dry_run)
    reports = _of_agents(reports)
    if not reports:
        say(f"No agent found ({', '.join(NAMES)}). Run setup again once you have one.")
        say("`agent-notify send` works without one.")
    if not dry_run and any({*report.files.values()} - {"unchanged"} for report in reports):
        todo = [*todo, "Restart the sessions that are already open."]
    for line in todo:
        say(f"To do: {line}")


def _print_phone(link: str, dry_run: bool) -> None:
    import segno

    if dry_run:
        say("Would send unanswered waits to an ntfy topic.")
        return
    say(f"\nOn your phone, install the ntfy app and subscribe to this topic:\n\n  {link}\n")
    segno.make_qr(link).terminal(compact=True, border=2)
    say("Anyone who knows the topic can read it. `agent-notify doctor --send` sends it a test.")


def _print_report(report: "Report", summary: str, dry_run: bool) -> None:
    say(f"{label(report.agent)}: {summary}" if report.agent in NAMES else "Desktop entry:")
    for path, action in report.files.items():
        say(f"  {_WOULD.get(action, action) if dry_run else action} {path}")
    for line in report.todo:
        say(f"  To do: {line}")


def _print_json(reports: "list[Report]", dry_run: bool, **more: object) -> None:
    agents = [dataclasses.asdict(report) for report in _of_agents(reports)]
    others = [report for report in reports if report.agent not in NAMES]
    entry = next(({"files": each.files, "todo": each.todo} for each in others), None)
    print_json({"dry_run": dry_run, "agents": agents, "desktop_entry": entry, **more})


def _of_agents(reports: "list[Report]") -> "list[Report]":
    return [report for report in reports if report.agent in NAMES]


def _exit_on_errors(reports: "list[Report]", command: str) -> None:
    if errors := [error for report in reports for error in report.errors]:
        for error in errors:
            complain(error)
        complain(f"Mend what is named above, then run {command} again.")
        raise typer.Exit(1)


def _try_a_banner(state: Path) -> None:
    from agent_notify.cli.doctor import print_checks, run_checks
    from agent_notify.cli.send import describe
    from agent_notify.spool import client

    receipt = client.send(str(state), {"title": "agent-notify", "body": "This is a test."})
    say(f"Test notification: {describe(receipt)}")
    if receipt["status"] != "submitted" or not typer.confirm("Did it appear?", default=True):
        say("Running `agent-notify doctor`:\n")
        print_checks(run_checks(send=False))
