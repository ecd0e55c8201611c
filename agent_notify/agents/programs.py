"""Finding an agent's program, and asking which release it is."""

import re
import shutil
from pathlib import Path

from agent_notify.agents.base import Agent
from agent_notify.system.programs import run


def program(agent: str) -> str | None:
    return shutil.which(agent) or shutil.which(agent, path=Path.home() / ".local" / "bin")


def release_of(path: str, pattern: str) -> tuple[int, ...]:
    """The numbers that `pattern` finds in the program's `--version`, or ()."""
    try:
        _, output = run(path, "--version", within=20)
    except OSError:
        return ()
    found = re.search(pattern, output)
    return tuple(map(int, found.groups())) if found else ()


def spelled(release: tuple[int, ...]) -> str:
    return ".".join(map(str, release))


def is_installed(agent: Agent) -> bool:
    """An editor extension or a desktop app leaves its folder, with no program on PATH."""
    folder = agent.install.folder()
    may_be_anothers = agent.shares_folder_with and any(folder.glob(f"{agent.shares_folder_with}*"))
    return bool(program(agent.program)) or (folder.is_dir() and not may_be_anothers)
