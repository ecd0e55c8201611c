"""Doctor's questions about each agent: is it there, is it wired, and will it run our command?"""

from pathlib import Path

from agent_notify.agents import NAMES
from agent_notify.agents.edits import Install, program
from agent_notify.errors import UserError
from agent_notify.model import Check
from agent_notify.store import record
from agent_notify.store.record import Added, Record
from agent_notify.wiring import change, is_installed, links, probe, wiring_of


def run(state: Path) -> list[Check]:
    try:
        current = record.load(state)
    except UserError as error:
        return [Check("setup", "record", "broken", "What setup granted is unknown.", str(error))]
    return [check for agent in NAMES for check in _check(agent, state, current)]


def _check(agent: str, state: Path, current: Record) -> list[Check]:
    name, wiring = NAMES[agent], wiring_of(agent)
    if not is_installed(agent):
        return [Check(name, "found", "note", "Not installed.")]
    found = Check(name, "found", "ok", program(agent) or str(wiring.folder()))
    grant, added = current.grants.get(agent), current.added.get(agent)
    if not grant or not added:
        # Leaving one agent out is a choice. Having none wired is a broken link.
        chosen = not grant and any(current.grants.get(other) for other in NAMES)
        fix = _run_setup(agent)
        return [found, Check(name, "wired", "note" if chosen else "broken", "Not set up.", fix)]
    install = Install(agent, added.command, str(state), frozenset(grant))
    wired, runs = _wired(install, added), probe.run(install)
    if wired.status != "ok" and runs.status == "ok" and links.is_missing(agent):
        wired = wired._replace(status="note", detail="By an earlier release, whose hooks work.")
    if wired.status == "broken":
        return [found, wired, runs]
    return [found, wired, runs, *wiring.checks(install, thorough=True)]


def _wired(install: Install, added: Added) -> Check:
    name, fix = NAMES[install.agent], _run_setup(install.agent)
    edits = [edit for edit in wiring_of(install.agent).edits(install) if edit.content is not None]
    for edit in edits:
        try:
            planned = change.plan(edit, added.files.get(str(edit.path)))
        except UserError as error:
            return Check(name, "wired", "broken", str(error), fix)
        if planned.action != "unchanged":
            detail = f"Our part of {edit.path} is missing or out of date."
            return Check(name, "wired", "broken", detail, fix)
    return Check(name, "wired", "ok", f"{edits[0].path}, for {', '.join(sorted(install.grant))}.")


def _run_setup(agent: str) -> str:
    return f"Run `agent-notify setup --agent {agent}`."
