"""What OpenCode needs from setup. Its plugin registers the MCP server, so no settings change."""

import os
from pathlib import Path

from agent_notify import agents, paths
from agent_notify.agents import plugin_files
from agent_notify.agents.edits import Edit, Install, skill
from agent_notify.agents.settings_files import own_alerts, setting
from agent_notify.core.checks import Check

AGENT = agents.named("opencode")
# What switches its own alerts on: tui.json is V1's file, and cli.json is V2's.
_ATTENTION = {"tui.json": "enabled", "tui.jsonc": "enabled", "cli.json": "notifications"}


def folder() -> Path:
    config = Path(paths.config_home())
    return Path(os.environ.get("OPENCODE_CONFIG_DIR") or config / "opencode").absolute()


def edits(install: Install) -> list[Edit]:
    plugin = plugin_files.edit(
        folder() / "plugins" / "agent-notify.js", "opencode/plugin.js", install
    )
    return [plugin, skill(folder(), install)]


def checks(install: Install, thorough: bool) -> list[Check]:
    return [_own_alerts()] if thorough else []


def _own_alerts() -> Check:
    for name, key in _ATTENTION.items():
        path = folder() / name
        if setting(path, "attention", key) is True:
            change = f"set attention.{key} to false in {path}"
            return own_alerts(AGENT, "It alerts through your terminal too.", change)
    return Check(AGENT.label, "own alerts", "ok", "Switched off.")
