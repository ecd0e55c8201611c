"""What Kilo needs from setup. It is a fork of OpenCode V1, and borrows its other parts.

The plugin registers the MCP server, so no settings change.
"""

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
    plugin = plugin_files.edit(
        folder() / "plugins" / "agent-notify.js", "opencode/plugin.js", install
    )
    return [plugin, skill(folder(), install)]


def checks(install: Install, thorough: bool) -> list[Check]:
    return []
