"""What OpenCode needs from setup. Its plugin registers the MCP server, so no settings change."""

import os
from pathlib import Path

from agent_notify import paths
from agent_notify.agents import plugin_files
from agent_notify.agents.edits import Edit, Install, skill
from agent_notify.agents.opencode import AGENT
from agent_notify.agents.settings_files import setting
from agent_notify.core.checks import Check

# What switches its own alerts on: tui.json is V1's file, and cli.json is V2's.
_ATTENTION = {"tui.json": "enabled", "tui.jsonc": "enabled", "cli.json": "notifications"}


def folder() -> Path:
    config = Path(paths.config_home())
    return Path(os.environ.get("OPENCODE_CONFIG_DIR") or config / "opencode").absolute()


def edits(install: Install) -> list[Edit]:
    plugin = plugin_files.edit(_plugin_path(), "opencode/plugin.js", install)
    return [plugin, skill(folder(), install)]


def installed_command(install: Install) -> list[str] | None:
    return plugin_files.installed_command(_plugin_path(), install)


def checks(install: Install, thorough: bool) -> list[Check]:
    return [_own_alerts()] if thorough else []


def _plugin_path() -> Path:
    return folder() / "plugins" / "agent-notify.js"


def _own_alerts() -> Check:
    for name, key in _ATTENTION.items():
        path = folder() / name
        if setting(path, "attention", key) is True:
            fix = f"If you get two, set attention.{key} to false in {path}."
            return Check(
                AGENT.label, "own alerts", "note", "It alerts through your terminal too.", fix
            )
    return Check(AGENT.label, "own alerts", "ok", "Switched off.")
