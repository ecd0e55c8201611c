"""What Qwen Code needs from setup. It has no file for hooks but its settings."""

import os
import sys
from pathlib import Path
from typing import Any

from agent_notify import agents
from agent_notify.agents import hook_lines
from agent_notify.agents.edits import Edit, Install, server_entry, skill
from agent_notify.agents.settings_files import hooks_switch, own_alerts, setting
from agent_notify.core.checks import Check
from agent_notify.spool import markers

AGENT = agents.named("qwen")
WHILE_ASKING = ("PreToolUse", "PostToolBatch")
EVENTS = (
    "SessionStart", "UserPromptSubmit", "PermissionRequest", "Notification", *WHILE_ASKING, "Stop",
    "StopFailure", "SessionEnd",
)  # fmt: skip


def folder() -> Path:
    return Path(os.environ.get("QWEN_HOME") or "~/.qwen").expanduser().absolute()


def edits(install: Install) -> list[Edit]:
    hooks = {event: [_handler(install, event)] for event in EVENTS}
    return [
        Edit("hooks", _settings(), hooks if install.grant else None, allows_comments=True),
        Edit("json_server", _settings(), server_entry(install), allows_comments=True),
        skill(folder(), install),
    ]


def checks(install: Install, thorough: bool) -> list[Check]:
    files = [Path(".qwen/settings.json").absolute(), _settings()]
    found = [hooks_switch(AGENT, files, "disableAllHooks")]
    if thorough and setting(_settings(), "general", "terminalBell") is not False:
        change = f"set general.terminalBell to false in {_settings()}"
        found.append(own_alerts(AGENT, "It rings your terminal too.", change))
    return found


def _settings() -> Path:
    return folder() / "settings.json"


def _handler(install: Install, event: str) -> dict[str, Any]:
    # Every release reads a time limit of 1000 or more as milliseconds.
    return {"type": "command", "command": _line(install, event), "timeout": 10_000}


def _line(install: Install, event: str) -> str:
    if sys.platform == "win32":
        # Asked for PowerShell, Qwen loads the user's profile. Otherwise its shell is not known.
        return hook_lines.line_for_any_windows_shell(install)
    if event == "UserPromptSubmit":
        return hook_lines.line_that_skips(install, "prompt", "", unless=markers.TOOL_CALLS)
    return hook_lines.line(install, only_if=(markers.TOOL_CALLS,) if event in WHILE_ASKING else ())
