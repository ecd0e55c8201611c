"""`setup` and `remove`."""

import dataclasses
import os
import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent_notify import paths
from agent_notify.agents import NAMES
from agent_notify.cli import completion
from agent_notify.cli.output import JsonFlag, complain, print_json, say, show
from agent_notify.cli.setup import summary
from agent_notify.errors import UserError

if TYPE_CHECKING:
    from agent_notify.install.apply import Report
    from agent_notify.install.phone import Phone

KEEP_CHANNELS = "AGENT_NOTIFY_KEEP_CHANNELS"  # The installers set this.


class Buttons(StrEnum):
    DENY = "deny"
    APPROVE = "approve"


def _known(names: list[str] | None) -> list[str]:
    for name in names or []:
        if name not in NAMES:
            raise typer.BadParameter(f"{name!r} is not one of {', '.join(NAMES)}.")
    return list(dict.fromkeys(names or []))


Agents = Annotated[
    list[str] | None,
    typer.Option(
        "--agent",
        metavar="NAME",
        callback=_known,
        autocompletion=completion.agent_names,
        help=f"Only {', '.join(NAMES)}. Repeatable.",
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
    buttons: Annotated[
        Buttons | None, typer.Option(help="With --phone: answer there, by Deny or by Approve too.")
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
    from agent_notify.agents import unwired
    from agent_notify.install import location
    from agent_notify.install import phone as phones
    from agent_notify.install import setup as flow

    if inbox and mcp is False:
        raise typer.BadParameter("--inbox needs the MCP server. Leave out --no-mcp.")
    if buttons and (phone is None or answer is False):
        raise typer.BadParameter("--buttons goes with --phone, and not with --no-answer.")
    flags = {"desktop": desktop, "webhook": webhook, "push": push}
    choice = flow.Choice(
        channels=frozenset(name for name in flags if flags[name]),
        added=frozenset(["webhook"] if phone is not None else []),
        keeps_channels=KEEP_CHANNELS in os.environ,
        mcp=mcp,
        inbox=inbox,
        answer=True if buttons else answer,
    )
    state = Path(paths.state_dir())
    settings_file = Path(paths.default_settings_file())
    topic = None if phone is None else phones.choose(settings_file, phone)
    if topic and buttons:
        _refuse_a_shared_topic(state, topic)
    about_the_phone = []
    if topic and not dry_run:
        about_the_phone = phones.save(settings_file, topic, buttons.value if buttons else "")
    before = flow.record(state)
    reports = flow.run(state, agents or [], choice, dry_run)
    if not dry_run:
        flow.prove(state, reports)
    granted = sorted({name for report in reports for name in report.granted})
    todo = flow.prepare_channels(state, granted, dry_run)
    reports = [report for report in reports if report.agent]
    saved = [] if dry_run else _save_the_network(state, settings_file, topic)
    to_wrap = [] if agents else unwired.advice(location.command())
    if as_json:
        link = topic and topic.link
        more = {"todo": todo, "phone": link, "network": saved, "wrap": to_wrap}
        _print_json(reports, dry_run, granted=granted, **more)
    else:
        is_first = not any(before.grants.values())
        left_out = [] if agents else before.left_out
        summary.print_setup(reports, dry_run, todo, left_out, has_phone=topic is not None)
        summary.print_wrapping(to_wrap, in_full=is_first)
        for note in saved:
            show(note)
        if topic:
            summary.print_phone(topic, dry_run, about_the_phone, buttons or "")
        if not dry_run and sys.stdin.isatty() and sys.stdout.isatty():
            _try_a_banner(state)
        if not dry_run and not any(report.errors for report in reports):
            summary.print_next_steps(is_first, bool(answer), "webhook" in granted)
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
    from agent_notify.cli.relay import machines
    from agent_notify.install import location
    from agent_notify.install import remove as flow
    from agent_notify.relay import pairings
    from agent_notify.relay.setup import unpair_all

    state = Path(paths.state_dir())
    paired = {}
    for folder in [] if agents else location.states(state):
        with suppress(UserError):
            paired[folder] = pairings.load(folder)
    names = [machine.name for each in paired.values() for machine in each.machines]
    farewells = [f"Would unpair {name}." for name in names if dry_run]

    def unpair(folder: Path) -> None:
        """The machines are told before a purge takes the settings of the network."""
        if current := paired.get(folder):
            farewells.extend(machines.say_farewell(folder, current.machines, current.hosts))
        unpair_all(folder)

    reports, purged = flow.run(state, agents or [], purge, dry_run, unpair)
    if as_json:
        _print_json(reports, dry_run, purged=purged, unpaired=names)
    else:
        summary.print_removal(reports, dry_run, farewells, purged)
    _exit_on_errors(reports, "remove")


def _save_the_network(state: Path, settings_file: Path, phone: "Phone | None") -> list[str]:
    """An upgrade runs setup too, and so a relay or buttons from before [network] keep working."""
    from agent_notify.channels import network
    from agent_notify.install.phone import servers_with_buttons
    from agent_notify.relay import pairings

    servers = [*servers_with_buttons(settings_file), *([phone.link] if phone else [])]
    with suppress(UserError):  # `doctor` reports pairings that cannot be read.
        current = pairings.load(state)
        servers += [each.server for each in (*current.machines, current.desktop) if each]
    return network.fill_in(settings_file, servers)


def _refuse_a_shared_topic(state: Path, phone: "Phone") -> None:
    from agent_notify.relay import pairings, phones

    if machine := phones.machine_that_knows(pairings.load(state), phone.url):
        raise UserError(
            f"{machine} was given this topic, and could press its buttons. Give --phone a new one."
        )


def _print_json(reports: "list[Report]", dry_run: bool, **more: object) -> None:
    agents = [dataclasses.asdict(report) for report in summary.of_agents(reports)]
    others = [report for report in reports if report.agent not in NAMES]
    entry = next(({"files": each.files, "todo": each.todo} for each in others), None)
    print_json({"dry_run": dry_run, "agents": agents, "desktop_entry": entry, **more})


def _exit_on_errors(reports: "list[Report]", command: str) -> None:
    if errors := [error for report in reports for error in report.errors]:
        for error in errors:
            complain(error)
        complain(f"Mend what is named above, then run {command} again.")
        raise typer.Exit(1)


def _try_a_banner(state: Path) -> None:
    from agent_notify.cli.doctor import run_checks
    from agent_notify.cli.doctor.summary import print_checks
    from agent_notify.cli.send import describe
    from agent_notify.spool import client

    receipt = client.send(str(state), {"title": "agent-notify", "body": "This is a test."})
    say(f"Test notification: {describe(receipt)}")
    if receipt["status"] != "submitted" or not typer.confirm("Did it appear?", default=True):
        say("Running `agent-notify doctor`:\n")
        print_checks(run_checks(send=False))
