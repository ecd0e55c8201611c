"""Records the user's consent, then wires each agent."""

from pathlib import Path
from typing import NamedTuple

from agent_notify import config, paths
from agent_notify.agents import NAMES
from agent_notify.agents.edits import HOOKS_ON, Install
from agent_notify.channels import desktop, remote
from agent_notify.model import Check
from agent_notify.store.record import CHANNELS, Added, Record
from agent_notify.wiring import is_installed, ledger, links, location, probe, wiring_of
from agent_notify.wiring.apply import Report, apply


class Choice(NamedTuple):
    """Setup's flags. What they leave open stays as it was."""

    channels: frozenset[str] = frozenset()
    mcp: bool | None = None
    inbox: bool | None = None

    def after(self, earlier: list[str]) -> list[str]:
        channels = self.channels or CHANNELS.intersection(earlier) or {"desktop"}
        inbox = self.mcp is not False and ("inbox" in earlier if self.inbox is None else self.inbox)
        mcp = inbox or ("mcp" in earlier if self.mcp is None else self.mcp)
        return [*sorted(channels), *["mcp"] * mcp, *["inbox"] * inbox]


def run(state: Path, named: list[str], choice: Choice, dry_run: bool) -> list[Report]:
    """A report for each agent or, where there is none, one for the agent ""."""
    command = location.command()
    present = named or [agent for agent in NAMES if is_installed(agent)]
    with ledger.held(state, dry_run) as (record, save):
        reports = _grant(record, present, choice, everyone=not named)
        if save:
            location.leave_signpost(state)
            save()
        for report in (each for each in reports if each.agent in present):
            install = Install(report.agent, command, str(state), frozenset(report.granted))
            added = record.added.get(report.agent, Added(command, {}, []))
            record.added[report.agent] = added = added._replace(command=command)
            wiring = wiring_of(report.agent)
            if save:
                links.make(install)
            apply(wiring.edits(install), added, save, report)
            if save and not report.errors:
                _add_checks(report, wiring.checks(install, thorough=False))
    return reports


def prove(state: Path, reports: list[Report]) -> None:
    """Add an error for each agent that was wired, but whose hook does not reach the worker."""
    for report in reports:
        if report.files and not report.errors:
            install = Install(report.agent, location.command(), str(state), frozenset())
            if (check := probe.run(install)).status == "broken":
                report.errors.append(f"{check.subject} cannot alert. {check.detail} {check.fix}")


def advice(state: Path, granted: list[str]) -> list[str]:
    """What the user must still do before the granted channels work."""
    settings = config.load(Path(paths.settings_file())).for_agent("")
    checks = remote.checks(settings, state, frozenset(granted))
    todo = [f"{check.subject}: {check.detail} {check.fix}" for check in checks if check.fix]
    return [*(desktop.advice() if "desktop" in granted else []), *todo]


def _add_checks(report: Report, checks: list[Check]) -> None:
    report.todo += [f"{check.detail} {check.fix}" for check in checks if check.fix]
    for check in checks:
        if (check.name, check.status) == (HOOKS_ON, "broken"):
            report.errors.append(f"{check.subject} cannot alert. {check.detail}")


def _grant(record: Record, present: list[str], choice: Choice, everyone: bool) -> list[Report]:
    agents, unclaimed = present, []
    if everyone:
        # Consent also narrows for an agent that was wired from a shell with other variables.
        agents = [agent for agent in NAMES if agent in present or record.grants.get(agent)] or [""]
        unclaimed = record.grants.pop("", [])
    for agent in agents:
        record.grants[agent] = choice.after(record.grants.get(agent) or unclaimed)
    return [Report(agent, record.grants[agent]) for agent in agents]
