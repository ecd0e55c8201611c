"""The JavaScript that setup writes for an agent that has plugins in place of hooks."""

import json
import os
import re
import sys
from pathlib import Path

from agent_notify import paths
from agent_notify.agents.edits import Edit, Install, packaged


def edit(path: Path, source: str, install: Install) -> Edit:
    """`source` is a packaged file, whose constant INSTALL is filled in."""
    if not install.grant:
        return Edit("whole_file", path)
    where = {"command": f"~/{paths.LINKS}/{paths.APP}", "state": f"~/{paths.LINKS}/{install.agent}"}
    if sys.platform == "win32":
        where = {"command": install.command, "state": install.state}
    options = {name: name in install.grant for name in ("mcp", "inbox", "answer")}
    values = json.dumps({"agent": install.agent, **where, **options})
    text = packaged(source).replace("const INSTALL = {}", f"const INSTALL = {values}", 1)
    return Edit("whole_file", path, text)


def installed_command(path: Path, install: Install) -> list[str] | None:
    """A plugin runs the hook without a shell, and expands `~` itself."""
    try:
        found = re.search(r"^const INSTALL = (.*)", path.read_text("utf-8"), re.MULTILINE)
        values = json.loads(found[1] if found else "")
        command, state = (os.path.expanduser(values[name]) for name in ("command", "state"))
    except (OSError, ValueError, LookupError):
        return None
    return [command, "hook", install.agent, "--state", state]
