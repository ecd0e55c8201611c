"""The terms in which an agent's `wiring` module says what it needs from setup."""

import re
import shlex
import shutil
from importlib import resources
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from agent_notify.model import Check

SERVER = "agent-notify"
# `claude -p` sends SIGTERM to hooks as it exits, and a project's Python settings are not ours.
_PRELUDE = "trap '' TERM; unset PYTHONPATH PYTHONHOME; "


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
    def server(self) -> dict[str, Any]:
        arguments = ["mcp", "--agent", self.agent, "--state", self.state]
        return {"command": self.command, "args": arguments}


class Wiring(Protocol):
    # What to tell the user when taking our hooks out moves other tools' hooks, if it matters.
    HOOKS_MOVED: str

    def folder(self) -> Path:
        """Where the agent keeps its user's settings."""

    def edits(self, install: Install) -> list[Edit]:
        """One for every file that setup may ever touch, so that a narrower setup clears it."""

    def checks(self, install: Install, thorough: bool) -> list[Check]:
        """What would silence or double a wired agent's alerts. Doctor is thorough, setup not."""


def program(agent: str) -> str | None:
    return shutil.which(agent) or shutil.which(agent, path=Path.home() / ".local" / "bin")


def skill(folder: Path, install: Install) -> Edit:
    text = packaged("SKILL.md") if "mcp" in install.grant else None
    return Edit("whole_file", folder / "skills" / SERVER / "SKILL.md", text)


def packaged(name: str) -> str:
    return resources.files("agent_notify.agents").joinpath(name).read_text(encoding="utf-8")


def shell_line(words: list[str], only_if: str = "") -> str:
    """`only_if` is a file without which the command is not worth running."""
    guard = f"test -e {shlex.quote(only_if)} || exit 0; " if only_if else ""
    return f"{_PRELUDE}{guard}exec {shlex.join(words)}"


def powershell_line(words: list[str]) -> str:
    # PowerShell also ends a string at a typographic quote.
    return "& " + " ".join("'" + re.sub("(['‘’‚‛])", r"\1\1", word) + "'" for word in words)


def is_our_hook(handler: Any) -> bool:
    """By its whole form, never by name: an unrelated package is also called agent-notify."""
    match handler:
        case {"args": ["hook", str(), "--state", str(), *_]}:
            return True
        case {"command": str(line)} if line.startswith(_PRELUDE):
            try:
                words = shlex.split(line)
                return words[words.index("exec") :][2:5:2] == ["hook", "--state"]
            except ValueError:
                return False
    return False


def is_our_server(entry: Any) -> bool:
    match entry:
        case {"args": ["mcp", "--agent", str(), "--state", str(), *_]}:
            return True
    return False
