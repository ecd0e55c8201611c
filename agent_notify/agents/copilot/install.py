"""What Copilot CLI needs from setup. It loads every file in its `hooks` folder, so we have one."""

import sys
from pathlib import Path
from typing import Any

from agent_notify import agents
from agent_notify.agents import hook_lines
from agent_notify.agents.copilot import events
from agent_notify.agents.edits import SERVER, Edit, Install, server_entry, skill
from agent_notify.agents.settings_files import hooks_switch, own_alerts, setting
from agent_notify.core.checks import Check
from agent_notify.spool import markers

AGENT = agents.named("copilot")
AFTER_A_CALL = ("postToolUse", "postToolUseFailure")
EVENTS = (
    "sessionStart", "userPromptSubmitted", "preToolUse", "notification", *AFTER_A_CALL,
    "subagentStart", "subagentStop", "errorOccurred", "agentStop", "sessionEnd",
)  # fmt: skip


def folder() -> Path:
    return Path(events.folder()).absolute()


def edits(install: Install) -> list[Edit]:
    hooks = {"version": 1, "hooks": {event: [_handler(install, event)] for event in EVENTS}}
    server = server_entry(install, type="local", tools=["*"])
    return [
        Edit("json_file", folder() / "hooks" / f"{SERVER}.json", hooks if install.grant else None),
        Edit("json_server", folder() / "mcp-config.json", server, allows_comments=True),
        skill(folder(), install),
    ]


def checks(install: Install, thorough: bool) -> list[Check]:
    settings = folder() / "settings.json"
    project = Path(".github/copilot").absolute()
    files = [project / "settings.local.json", project / "settings.json", settings]
    found = [hooks_switch(AGENT, files, "disableAllHooks")]
    for key in ("notifications", "terminalNotifications") if thorough else ():
        if setting(settings, key) is True:
            change = f"set {key} to false in {settings}"
            found.append(own_alerts(AGENT, "It sends its own too.", change))
    return found


def _handler(install: Install, event: str) -> dict[str, Any]:
    if sys.platform == "win32":
        line = hook_lines.powershell_line_that_cannot_fail(install, "--event", event)
    else:
        only_if = (markers.TOOL_CALLS,) if event in AFTER_A_CALL else ()
        line = hook_lines.line(install, "--event", event, only_if=only_if)
    handler = {"type": "command", "command": line, "timeoutSec": 10}
    if event == "preToolUse":
        handler["matcher"] = f"{events.QUESTION}|{events.PLAN}"
    return handler
