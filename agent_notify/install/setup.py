"""Records what the user grants, then wires each agent."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agent_notify import agents, config
from agent_notify.agents import NAMES
from agent_notify.agents.edits import HOOKS_ON, Install
from agent_notify.agents.programs import is_installed
from agent_notify.channels import desktop
from agent_notify.channels.remote_checks import remote_checks
from agent_notify.core.checks import Check
from agent_notify.errors import UserError
from agent_notify.install import desktop_entry, location, probe
from agent_notify.install.apply import Report, apply, locked_manifest
from agent_notify.spool.records import Spool
from agent_notify.store.manifest import CHANNELS, AgentEntry, Manifest, load


class Choice(NamedTuple):
    """Setup's flags. What they leave open stays as it was."""

    channels: frozenset[str] = frozenset()
    mcp: bool | None = None
    inbox: bool | None = None
    added: frozenset[str] = frozenset()  # These channels join the others, and replace none.
    answer: bool | None = None
    keeps_channels: bool = False  # An installer's flags never take a channel away.

    def after(self, earlier: list[str]) -> list[str]:
        """The grant that these flags make of an earlier one."""
        kept = CHANNELS.intersection(earlier if self.keeps_channels or not self.channels else ())
        channels = {*(self.channels | kept or {"desktop"}), *self.added}
        inbox = self.mcp is not False and ("inbox" in earlier if self.inbox is None else self.inbox)
        mcp = inbox or ("mcp" in earlier if self.mcp is None else self.mcp)
        answer = "answer" in earlier if self.answer is None else self.answer
        extras = {"mcp": mcp, "inbox": inbox, "answer": answer}
        return sorted(channels) + [name for name, is_on in extras.items() if is_on]


def run(state: Path, named: list[str], choice: Choice, dry_run: bool) -> list[Report]:
    """A report for each agent or, with none, one for the agent "". The desktop may add one."""
    command = location.command()
    found = named or [agent for agent in NAMES if is_installed(agents.named(agent))]
    with locked_manifest(state, dry_run) as (manifest, save):
        manifest.left_out = [agent for agent in manifest.left_out if agent not in named]
        present = [agent for agent in found if agent not in manifest.left_out]
        reports = _grant(manifest, present, choice, everyone=not named)
        if save:
            location.link_to_state(state)
            location.pin_settings_file(state)
            Spool(state).prepare()  # That marks this place as the one outside every sandbox.
            save()
        for report in (each for each in reports if each.agent in present):
            install = Install(report.agent, command, str(state), frozenset(report.granted))
            added = manifest.added.setdefault(report.agent, AgentEntry(command))
            added.command = command
            installer = agents.named(report.agent).install
            if save:
                location.make_links(install)
            apply(installer.edits(install), added, save, report)
            if save and not report.errors:
                _add_checks(report, installer.checks(install, thorough=False))
        has_desktop = any("desktop" in grant for grant in manifest.grants.values())
        return reports + desktop_entry.update(manifest, save, has_desktop)


def record(state: Path) -> Manifest:
    """What setup has done so far. `run` itself reports a record that cannot be read."""
    with suppress(UserError):
        return load(state)
    return Manifest()


def prove(state: Path, reports: list[Report]) -> None:
    """Add an error for each agent that was wired, but whose hook does not reach the worker."""
    for report in reports:
        if report.agent in NAMES and report.files and not report.errors:
            install = Install(report.agent, location.command(), str(state), frozenset())
            if (check := probe.run(install)).status == "broken":
                report.errors.append(f"{check.subject} cannot alert. {check.detail} {check.fix}")


def prepare_channels(state: Path, granted: list[str], dry_run: bool) -> list[str]:
    """Return what the user must still do before the granted channels work."""
    settings = config.of_state(state).settings()
    checks = remote_checks(settings, state, frozenset(granted))
    todo = [f"{check.subject}: {check.detail} {check.fix}" for check in checks if check.fix]
    return [*(desktop.register(state, dry_run) if "desktop" in granted else []), *todo]


def _add_checks(report: Report, checks: list[Check]) -> None:
    report.todo += [f"{check.detail} {check.fix}" for check in checks if check.fix]
    for check in checks:
        if (check.name, check.status) == (HOOKS_ON, "broken"):
            report.errors.append(f"{check.subject} cannot alert. {check.detail}")


def _grant(manifest: Manifest, present: list[str], choice: Choice, everyone: bool) -> list[Report]:
    names = present
    unclaimed = []
    if everyone:
        # The grant also narrows for an agent that was wired from a shell with other variables.
        names = [agent for agent in NAMES if agent in present or manifest.grants.get(agent)] or [""]
        # An agent that is found for the first time gets what all the others have.
        unclaimed = _common_choice(manifest)
        manifest.grants.pop("", None)
    for agent in names:
        grant = choice.after(manifest.grants.get(agent) or unclaimed)
        manifest.grants[agent] = [name for name in grant if _can_have(agent, name)]
    return [Report(agent, manifest.grants[agent]) for agent in names]


def _common_choice(manifest: Manifest) -> list[str]:
    """What is granted to every agent that can have it."""
    wired = {agent: grant for agent, grant in manifest.grants.items() if grant}
    chosen = {name for grant in wired.values() for name in grant}
    return [
        name
        for name in sorted(chosen)
        if all(name in grant for agent, grant in wired.items() if _can_have(agent, name))
    ]


def _can_have(name: str, grant: str) -> bool:
    agent = agents.named(name)
    return not name or {"inbox": agent.has_inbox, "answer": bool(agent.offers)}.get(grant, True)
