"""The project and branch of a folder. Git's files are read, since running git would be slow."""

import os
from contextlib import suppress
from pathlib import Path

from agent_notify.text import label


def project(cwd: str) -> str:
    return label(Path(cwd).name)


def branch(cwd: str) -> str:
    with suppress(OSError, ValueError):
        for folder in (Path(cwd), *Path(cwd).parents) if os.path.isabs(cwd) else ():
            git = folder / ".git"
            if git.is_file():  # In a worktree or a submodule, it names the real folder.
                git = folder / _first_line(git).removeprefix("gitdir: ")
            if (git / "HEAD").is_file():
                _, is_branch, name = _first_line(git / "HEAD").partition("ref: refs/heads/")
                return label(name) if is_branch and name != ".invalid" else ""
    return ""


def _first_line(path: Path) -> str:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.readline(4096).strip()
