"""The terms in which an agent's `wiring` module says what it needs from setup."""

import re
import shlex
import shutil
import subprocess
import sys
from importlib import resources
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from agent_notify import paths
from agent_notify.model import Check

SERVER = "agent-notify"
HOOKS_ON = "hooks on"  # The name of the check that, if broken, means that no alert can come.


class Edit(NamedTuple):
    """What of ours belongs in one file. With no content, nothing of ours does."""

    editor: Literal["hooks", "json_server", "toml_server", "whole_file"]
    path: Path
    # For "hooks", lists of handlers by event. For a server, its entry. For a file, its text.
    content: Any = None
    allows_bom: bool = True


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
    return shlex.quote(on_windows) if sys.platform == "win32" else f'"$HOME/{paths.LINKS}/{link}"'


class Wiring(Protocol):
    # What to tell the user when taking our hooks out moves other tools' hooks, if it matters.
    HOOKS_MOVED: str
    # What to tell them when our own hooks change, if it matters.
    HOOKS_CHANGED: str

    def folder(self) -> Path:
        """Where the agent keeps its user's settings."""

    def edits(self, install: Install) -> list[Edit]:
        """One for every file that setup may ever touch, so that a narrower setup clears it."""

    def installed_command(self, install: Install) -> list[str] | None:
        """The hook as the agent would run it, going by its files as they are now."""

    def checks(self, install: Install, thorough: bool) -> list[Check]:
        """What would silence or double a wired agent's alerts. Doctor is thorough, setup not."""


def program(agent: str) -> str | None:
    return shutil.which(agent) or shutil.which(agent, path=Path.home() / ".local" / "bin")


def release_of(path: str, pattern: str) -> tuple[int, ...]:
    """The numbers that `pattern` finds in the program's `--version`, or ()."""
    try:
        answer = subprocess.run([path, "--version"], input=b"", capture_output=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return ()
    found = re.search(pattern.encode(), answer.stdout)
    return tuple(map(int, found.groups())) if found else ()


def spelled(release: tuple[int, ...]) -> str:
    return ".".join(map(str, release))


def skill(folder: Path, install: Install) -> Edit:
    text = packaged("SKILL.md") if "mcp" in install.grant else None
    return Edit("whole_file", folder / "skills" / SERVER / "SKILL.md", text)


def packaged(name: str) -> str:
    return resources.files("agent_notify.agents").joinpath(name).read_text(encoding="utf-8")


def is_our_server(entry: Any) -> bool:
    match entry:
        case {"args": ["mcp", "--agent", str(), "--state", str(), *_]}:
            return True
        case {"args": ["-c", str(script), *_]}:
            return paths.LINKS in script
    return False
