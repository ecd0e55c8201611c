"""What Pi needs from setup. Our extension registers the MCP server, so no settings change."""

import os
from pathlib import Path

from agent_notify import agents
from agent_notify.agents import plugin_files
from agent_notify.agents.edits import HOOKS_ON, Edit, Install, skill
from agent_notify.agents.programs import program, release_of, spelled
from agent_notify.core.checks import Check

AGENT = agents.named("pi")
REPORTS_FINISHES = (0, 80, 4)
REPORTS_DIALOGS = (0, 84, 4)


def folder() -> Path:
    return Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser().absolute()


def edits(install: Install) -> list[Edit]:
    extension = plugin_files.edit(
        folder() / "extensions" / "agent-notify.js", "pi/extension.js", install
    )
    return [extension, skill(folder(), install)]


def checks(install: Install, thorough: bool) -> list[Check]:
    path = program(AGENT.name)
    release = release_of(path, r"\A(\d+)\.(\d+)\.(\d+)") if path else ()
    if not release or release >= REPORTS_DIALOGS:
        return []
    fix = f"Upgrade it to {spelled(REPORTS_DIALOGS)} or later."
    if release < REPORTS_FINISHES:
        detail = f"Release {spelled(release)} does not say when a turn has ended."
        return [Check(AGENT.label, HOOKS_ON, "broken", detail, fix)]
    detail = f"Release {spelled(release)} does not say when a dialog is open."
    return [Check(AGENT.label, "version", "note", detail, fix)]
