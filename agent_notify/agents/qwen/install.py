"""What Qwen Code needs from setup. It has no file for hooks but its settings."""

import os
import sys
from pathlib import Path
from typing import Any

from agent_notify.agents import hook_lines
from agent_notify.agents.edits import Edit, Install, server_entry, skill
from agent_notify.agents.qwen import AGENT
from agent_notify.agents.settings_files import hooks_switch, setting
from agent_notify.core.checks import Check
from agent_notify.spool import markers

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


def installed_command(install: Install) -> list[str] | None:
    return hook_lines.installed_command(_settings(), install)


def checks(install: Install, thorough: bool) -> list[Check]:
    files = [Path(".qwen/settings.json").absolute(), _settings()]
    found = [hooks_switch(AGENT, files, "disableAllHooks")]
    if thorough and setting(_settings(), "general", "terminalBell") is not False:
        fix = f"If you get two, set general.terminalBell to false in {_settings()}."
        found.append(Check(AGENT.label, "own alerts", "note", "It rings your terminal too.", fix))
    return found


def _settings() -> Path:
    return folder() / "settings.json"


def _handler(install: Install, event: str) -> dict[str, Any]:
    # Every release reads a time limit of 1000 or more as milliseconds.
    handler = {"type": "command", "command": _line(install, event), "timeout": 10_000}
    return handler | {"shell": "powershell"} if sys.platform == "win32" else handler


def _line(install: Install, event: str) -> str:
    if sys.platform == "win32":
        return hook_lines.powershell_line_that_cannot_fail(install)
    if event == "UserPromptSubmit":
        return hook_lines.line_that_skips(install, "prompt", "", unless=markers.TOOL_CALLS)
    return hook_lines.line(install, only_if=(markers.TOOL_CALLS,) if event in WHILE_ASKING else ())
