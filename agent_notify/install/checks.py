"""Doctor's questions about each agent: is it there, is it wired, and will it run our command?"""

from pathlib import Path

from agent_notify import agents
from agent_notify.agents.base import Agent
from agent_notify.agents.edits import Install
from agent_notify.agents.programs import is_installed, program
from agent_notify.core.checks import Check
from agent_notify.errors import UserError
from agent_notify.install import change, location, probe
from agent_notify.store import manifest
from agent_notify.store.manifest import AgentEntry, Manifest


def run(state: Path) -> list[Check]:
    try:
        current = manifest.load(state)
    except UserError as error:
        return [
            Check(
                "setup",
                "record",
                "broken",
                "The record of what you allowed cannot be read.",
                str(error),
            )
        ]
    return [check for name in agents.NAMES for check in _check(agents.named(name), state, current)]


def _check(agent: Agent, state: Path, current: Manifest) -> list[Check]:
    if not is_installed(agent):
        return [Check(agent.label, "found", "note", "Not installed.", is_a_tip=True)]
    found = Check(agent.label, "found", "ok", program(agent.program) or str(agent.install.folder()))
    grant = current.grants.get(agent.name)
    added = current.added.get(agent.name)
    if not grant or not added:
        # Leaving one agent out is a choice. Having none wired is a broken link.
        is_chosen = not grant and any(current.grants.get(other) for other in agents.NAMES)
        detail = "It is not set up, so it cannot alert."
        not_wired = Check(agent.label, "wired", "broken", detail, probe.setup_again(agent))
        if is_chosen:
            not_wired = not_wired._replace(status="note", is_a_tip=agent.name in current.left_out)
        return [found, not_wired]
    install = Install(agent.name, added.command, str(state), frozenset(grant))
    wired = _wired(agent, install, added)
    runs = probe.run(install)
    if wired.status != "ok" and runs.status == "ok" and location.is_link_missing(agent.name):
        wired = wired._replace(
            status="note", detail="An earlier release set it up. Its hooks work."
        )
    if wired.status == "broken":
        return [found, wired, runs]
    return [found, wired, runs, *agent.install.checks(install, thorough=True)]


def _wired(agent: Agent, install: Install, added: AgentEntry) -> Check:
    fix = probe.setup_again(agent)
    wanted = [edit for edit in agent.install.edits(install) if edit.content is not None]
    for path, edits in change.by_file(wanted).items():
        try:
            planned = change.plan(path, edits, added.files.get(str(path)))
        except UserError as error:
            return Check(agent.label, "wired", "broken", str(error), fix)
        if (planned.action, edits[0].section) == ("updated", "whole_file"):  # Its seal was whole.
            return Check(agent.label, "wired", "note", f"An earlier release wrote {path}.", fix)
        if planned.action != "unchanged":
            detail = f"Our part of {path} is missing or out of date."
            return Check(agent.label, "wired", "broken", detail, fix)
    detail = f"{wanted[0].path}, for {', '.join(sorted(install.grant))}."
    return Check(agent.label, "wired", "ok", detail)
