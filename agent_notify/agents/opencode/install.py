"""What OpenCode needs from setup. Its plugin registers the MCP server, so no settings change."""

import json
import os
import re
import sys
from pathlib import Path

from agent_notify import paths
from agent_notify.agents.edits import Edit, Install, packaged, skill
from agent_notify.agents.opencode import AGENT
from agent_notify.core.checks import Check

# What switches its own alerts on: tui.json is V1's file, and cli.json is V2's.
_ATTENTION = {"tui.json": "enabled", "tui.jsonc": "enabled", "cli.json": "notifications"}


def folder() -> Path:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return Path(os.environ.get("OPENCODE_CONFIG_DIR") or config / "opencode").absolute()


def edits(install: Install) -> list[Edit]:
    plugin = _plugin(install) if install.grant else None
    return [
        Edit("whole_file", _plugin_path(), plugin),
        skill(folder(), install),
    ]


def installed_command(install: Install) -> list[str] | None:
    """The plugin runs the hook without a shell, and expands `~` itself."""
    try:
        found = re.search(r"^const INSTALL = (.*)", _plugin_path().read_text("utf-8"), re.MULTILINE)
        values = json.loads(found[1] if found else "")
        command, state = (os.path.expanduser(values[name]) for name in ("command", "state"))
    except (OSError, ValueError, LookupError):
        return None
    return [command, "hook", install.agent, "--state", state]


def checks(install: Install, thorough: bool) -> list[Check]:
    return [_own_alerts()] if thorough else []


def _plugin_path() -> Path:
    return folder() / "plugins" / "agent-notify.js"


def _plugin(install: Install) -> str:
    options = {name: name in install.grant for name in ("mcp", "inbox")}
    where = {"command": f"~/{paths.LINKS}/{paths.APP}", "state": f"~/{paths.LINKS}/{install.agent}"}
    if sys.platform == "win32":
        where = {"command": install.command, "state": install.state}
    values = json.dumps({**where, **options})
    source = packaged("opencode/plugin.js")
    return source.replace("const INSTALL = {}", f"const INSTALL = {values}", 1)


def _own_alerts() -> Check:
    for name, key in _ATTENTION.items():
        # These files may hold comments, which rules out a JSON parser.
        switch = rf'"attention"\s*:\s*\{{[^{{}}]*"{key}"\s*:\s*true'.encode()
        path = folder() / name
        if os.access(path, os.R_OK) and re.search(switch, path.read_bytes()):
            fix = f"If you get two, set attention.{key} to false in {path}."
            return Check(
                AGENT.label, "own alerts", "note", "It alerts through your terminal too.", fix
            )
    return Check(AGENT.label, "own alerts", "ok", "Switched off.")
