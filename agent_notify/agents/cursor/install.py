"""What Cursor needs from setup. We stay off its permission hooks, where an answer is a vote."""

import sys
from pathlib import Path
from typing import Any

from agent_notify import agents
from agent_notify.agents import hook_lines
from agent_notify.agents.edits import Edit, Install, server_entry
from agent_notify.core.checks import Check

AGENT = agents.named("cursor")
# One name that Cursor does not know would void the whole file.
EVENTS = ("sessionStart", "beforeSubmitPrompt", "stop", "sessionEnd")


def folder() -> Path:
    return Path.home() / ".cursor"


def edits(install: Install) -> list[Edit]:
    hooks = {event: _handler(install, event) for event in EVENTS} if install.grant else None
    return [
        Edit("flat_hooks", folder() / "hooks.json", hooks, allows_comments=True),
        Edit("json_server", folder() / "mcp.json", server_entry(install), allows_comments=True),
    ]


def checks(install: Install, thorough: bool) -> list[Check]:
    detail = "It reports finishes and failures only, and has never been run with agent-notify."
    fix = "For approvals and questions, keep Cursor's own notifications on."
    return [Check(AGENT.label, "limits", "note", detail, fix)]


def _handler(install: Install, event: str) -> dict[str, Any]:
    if sys.platform == "win32":
        line = hook_lines.powershell_line(install.hook)
    else:
        line = hook_lines.line_for_any_shell(install)
    handler: dict[str, Any] = {"command": line, "timeout": 10}
    # Without this, Cursor skips the hook once other hooks have continued a turn five times.
    return handler | {"loop_limit": None} if event == "stop" else handler
