"""The terms in which an agent's `install` module says what it needs from setup."""

import shlex
import sys
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from agent_notify import paths

SERVER = "agent-notify"
HOOKS_ON = "hooks on"  # The name of the check that, if broken, means that no alert can come.


class Edit(NamedTuple):
    """What of ours belongs in one section of a file. With no content, nothing of ours does."""

    section: str  # The name of a module in `install.formats`, which says what the content is.
    path: Path
    content: Any = None
    allows_bom: bool = True
    allows_comments: bool = False  # It applies to JSON.
    # What to tell the user if this moves other tools' hooks, and if it changes our own.
    if_others_move: str = ""
    if_ours_change: str = ""


class Install(NamedTuple):
    """What setup was asked for, for one agent."""

    agent: str
    command: str
    state: str
    grant: frozenset[str]

    @property
    def hook(self) -> list[str]:
        return [self.command, "hook", self.agent, "--state", self.state]

    @property
    def shell_program(self) -> str:
        """The program as a shell word, which on Linux and macOS is the same in every home."""
        return _shell_word(paths.APP, on_windows=self.command)

    @property
    def shell_state(self) -> str:
        return _shell_word(self.agent, on_windows=self.state)

    @property
    def server(self) -> dict[str, Any]:
        arguments = ["mcp", "--agent", self.agent]
        if sys.platform == "win32":
            return {"command": self.command, "args": [*arguments, "--state", self.state]}
        # Agents start a server without a shell, and so would not expand the home folder.
        script = f'exec {self.shell_program} "$@" --state {self.shell_state}'
        return {"command": "/bin/sh", "args": ["-c", script, paths.APP, *arguments]}


def _shell_word(link: str, on_windows: str) -> str:
    """Some agents would expand `$HOME` as they load their settings, and unquoted."""
    return shlex.quote(on_windows) if sys.platform == "win32" else f"~/{paths.LINKS}/{link}"


def skill(folder: Path, install: Install) -> Edit:
    text = packaged("SKILL.md") if "mcp" in install.grant else None
    return Edit("whole_file", folder / "skills" / SERVER / "SKILL.md", text)


def server_entry(install: Install, **more: object) -> dict[str, Any] | None:
    """Our MCP server's entry, if that is granted. A project's Python settings are not ours."""
    env = {"PYTHONPATH": "", "PYTHONHOME": ""}
    return {**install.server, "env": env, **more} if "mcp" in install.grant else None


def packaged(name: str) -> str:
    return resources.files("agent_notify.agents").joinpath(name).read_text(encoding="utf-8")


def is_our_server(entry: Any) -> bool:
    match entry:
        case {"args": ["mcp", "--agent", str(), "--state", str(), *_]}:
            return True
        case {"args": ["-c", str(script), *_]}:
            return paths.LINKS in script
    return False
