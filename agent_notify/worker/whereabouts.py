"""Which project and which process an event came from."""

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from agent_notify.agents import NAMES
from agent_notify.model import Event, Origin
from agent_notify.session import Session
from agent_notify.store import processes
from agent_notify.text import clean, shorten


def label(text: str, max_bytes: int = 160) -> str:
    return shorten(clean(text).strip(), max_bytes)


def project(cwd: str) -> str:
    return label(Path(cwd).name)


def branch(cwd: str) -> str:
    """Read from HEAD, since running git would cost more than all the rest."""
    with suppress(OSError, ValueError):
        for folder in (Path(cwd), *Path(cwd).parents) if os.path.isabs(cwd) else ():
            git = folder / ".git"
            if git.is_file():  # A worktree or a submodule.
                git = folder / _first_line(git).removeprefix("gitdir: ")
            if (git / "HEAD").is_file():
                _, is_branch, name = _first_line(git / "HEAD").partition("ref: refs/heads/")
                return label(name) if is_branch and name != ".invalid" else ""
    return ""


def complete(origin: Origin) -> None:
    """Where there is no /proc, the hook could name only its parent."""
    if len(origin.ancestors) == 1 and not os.path.exists("/proc/self/stat"):
        import psutil

        with suppress(psutil.Error):
            origin.ancestors += [each.pid for each in psutil.Process(origin.ancestors[0]).parents()]


def find_process(session: Session, event: Event, others: Iterable[Session]) -> None:
    """Note the agent's process, if it is certain, and whether another session's agent ran it."""
    ancestors = session.origin.ancestors
    own = _own_processes(session.agent, ancestors, event.pid)
    session.pid = event.pid or next(iter(own), 0)
    born = processes.born(session.pid)
    # A process that the hook did not descend from may be in another container, and not gone.
    session.born = born if born != processes.GONE or session.pid in ancestors else 0
    session.arguments = list(own.values())[-1] if own else None
    above = set(ancestors) - {session.pid}
    session.nested = session.agent in NAMES and any(
        other.pid in above and other.born and not other.ended and processes.alive(other)
        for other in others
        if other.key != session.key
    )


def _own_processes(agent: str, ancestors: list[int], pid: int) -> dict[int, list[str]]:
    """The nearest run of the agent's own processes among `ancestors`, with their arguments."""
    if agent not in NAMES or (agent == "claude" and pid):
        return {}
    import psutil

    def describe(pid: int) -> tuple[int, list[str] | None]:
        with suppress(psutil.Error):
            if (process := psutil.Process(pid)).name().lower().lstrip(".").startswith(agent):
                return pid, process.cmdline()[1:]
        return pid, None

    # At most a launcher and a shell stand between an agent and its hook.
    described = [describe(ancestor) for ancestor in ancestors[:5]]
    first = next((n for n, (_, own) in enumerate(described[:4]) if own is not None), 5)
    run = takewhile(lambda each: each[1] is not None, described[first:])
    return {pid: arguments or [] for pid, arguments in run}


def _first_line(path: Path) -> str:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.readline(4096).strip()
