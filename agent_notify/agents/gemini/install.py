"""What Gemini CLI needs from setup: an extension, whose hooks also run in untrusted folders."""

import os
import sys
from pathlib import Path
from typing import Any

from agent_notify import agents
from agent_notify.agents import hook_lines
from agent_notify.agents.edits import HOOKS_ON, SERVER, Edit, Install, server_entry, skill
from agent_notify.agents.gemini.events import QUESTION
from agent_notify.agents.settings_files import hooks_switch, own_alerts, setting
from agent_notify.core.checks import Check
from agent_notify.fields import items
from agent_notify.spool import markers

AGENT = agents.named("gemini")
EVENTS = (
    "SessionStart", "BeforeAgent", "BeforeTool", "Notification", "AfterTool", "AfterAgent",
    "SessionEnd",
)  # fmt: skip


def folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini").absolute()


def edits(install: Install) -> list[Edit]:
    about: dict[str, Any] = {"name": SERVER, "version": "1.0.0"}
    if server := server_entry(install):
        about["mcpServers"] = {SERVER: server}
    hooks = {"hooks": {event: [_group(install, event)] for event in EVENTS}}
    return [
        Edit("json_file", _extension() / "hooks" / "hooks.json", hooks if install.grant else None),
        Edit("json_file", _extension() / "gemini-extension.json", about if install.grant else None),
        skill(_extension(), install),
    ]


def checks(install: Install, thorough: bool) -> list[Check]:
    files = [Path(".gemini/settings.json").absolute(), folder() / "settings.json"]
    switch = _disabled(files) or hooks_switch(AGENT, files, "hooksConfig.enabled", off=False)
    return [switch, *(_own_alerts(files) if thorough else [])]


def _extension() -> Path:
    return folder() / "extensions" / SERVER


def _group(install: Install, event: str) -> dict[str, Any]:
    if sys.platform == "win32":
        line = hook_lines.powershell_line_that_cannot_fail(install)
    elif event == "AfterTool":
        line = hook_lines.line(install, only_if=(markers.TOOL_CALLS,))
    else:
        line = hook_lines.line(install)
    # Gemini shows the name while the hook runs, and its time limit is in milliseconds.
    group = {"hooks": [{"type": "command", "name": SERVER, "command": line, "timeout": 10_000}]}
    return {"matcher": f"^{QUESTION}$", **group} if event == "BeforeTool" else group


def _disabled(files: list[Path]) -> Check | None:
    for path in files:
        if SERVER in items(setting(path, "hooksConfig", "disabled")):
            fix = f"Take {SERVER} out of hooksConfig.disabled in {path}."
            return Check(AGENT.label, HOOKS_ON, "broken", "Our hooks are switched off.", fix)
    for path in files:
        if items(setting(path, "security", "allowedExtensions")):
            detail = "security.allowedExtensions keeps our extension out, whatever it lists."
            fix = f"Delete that setting from {path}."
            return Check(AGENT.label, "extension", "broken", detail, fix)
    rules = items(setting(folder() / "extensions/extension-enablement.json", SERVER, "overrides"))
    if any(str(rule).startswith("!") for rule in rules):
        detail = "Our extension is switched off, in some folders or in all."
        fix = f"Run `gemini extensions enable {SERVER}`."
        return Check(AGENT.label, "extension", "broken", detail, fix)
    return None


def _own_alerts(files: list[Path]) -> list[Check]:
    for path in files:
        if setting(path, "general", "enableNotifications") is True:
            change = f"set general.enableNotifications to false in {path}"
            return [own_alerts(AGENT, "It alerts through your terminal too.", change)]
    return []
