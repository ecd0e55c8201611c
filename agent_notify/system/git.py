"""The project and branch of a folder. Git's files are read, since running git would be slow."""

import os
from contextlib import suppress
from pathlib import Path

from agent_notify.system.threads import Patience
from agent_notify.text import label

_patience = Patience(1.0)


def project_and_branch(cwd: str, working_folder: str = "") -> tuple[str, str]:
    """Raises TimeoutError for a folder that does not answer."""
    return _patience.call(cwd, lambda: (project(cwd), branch(working_folder or cwd)))


def project(cwd: str) -> str:
    """The repository's name, which for a worktree is its main checkout's, or else the folder's."""
    with suppress(OSError, ValueError):
        if found := _checkout(cwd):
            checkout, git = found
            is_worktree = git.parent.name == "worktrees"
            return label(_repository_name(git.parents[1]) if is_worktree else checkout.name)
    return label(Path(cwd).name)


def branch(cwd: str) -> str:
    with suppress(OSError, ValueError):
        if found := _checkout(cwd):
            _, is_branch, name = _first_line(found[1] / "HEAD").partition("ref: refs/heads/")
            return label(name) if is_branch and name != ".invalid" else ""
    return ""


def _checkout(cwd: str) -> tuple[Path, Path] | None:
    """The top folder of the checkout that holds `cwd`, and git's own folder for it."""
    for folder in (Path(cwd), *Path(cwd).parents) if os.path.isabs(cwd) else ():
        git = folder / ".git"
        if git.is_file():  # In a worktree or a submodule, it names the real folder.
            git = Path(os.path.normpath(folder / _first_line(git).removeprefix("gitdir: ")))
        if (git / "HEAD").is_file():
            return folder, git
    return None


def _repository_name(git: Path) -> str:
    """Git's folder may be `shop/.git`, or for a bare repository `shop/.bare` or `shop.git`."""
    return git.parent.name if git.name.startswith(".") else git.name.removesuffix(".git")


def _first_line(path: Path) -> str:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.readline(4096).strip()
