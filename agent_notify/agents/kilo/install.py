"""What Kilo needs from setup. Its plugin registers the MCP server, so no settings change."""

import os
from pathlib import Path

from agent_notify import paths
from agent_notify.agents import plugin_files
from agent_notify.agents.edits import Edit, Install, skill
from agent_notify.core.checks import Check


def folder() -> Path:
    config = Path(paths.config_home())
    return Path(os.environ.get("KILO_CONFIG_DIR") or config / "kilo").absolute()


def edits(install: Install) -> list[Edit]:
    plugin = plugin_files.edit(_plugin_path(), "opencode/plugin.js", install)
    return [plugin, skill(folder(), install)]


def installed_command(install: Install) -> list[str] | None:
    return plugin_files.installed_command(_plugin_path(), install)


def checks(install: Install, thorough: bool) -> list[Check]:
    return []


def _plugin_path() -> Path:
    return folder() / "plugins" / "agent-notify.js"
