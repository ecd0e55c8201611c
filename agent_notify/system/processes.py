"""Questions about processes, any of which may exit at any moment or belong to another user."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

import psutil
from psutil import Process

from agent_notify.core.events import Origin
from agent_notify.core.whereabouts import Whereabouts
from agent_notify.spool import origin
from agent_notify.spool.origin import VARIABLES

T = TypeVar("T")
GONE = -1.0
_NOBODY: list[Process] = []


def is_alive(session: Whereabouts) -> bool:
    """A process that is not known, or cannot be seen from here, is taken to be alive."""
    if not is_visible(session):
        return True
    return session.process_start != GONE and start_time(session.pid) in (session.process_start, 0)


def is_visible(session: Whereabouts) -> bool:
    return bool(session.pid and session.process_start) and is_this_host(session.host_id)


@cache
def is_this_host(host_id: str) -> bool:
    return host_id in ("", origin.host_id())


def start_time(pid: int) -> float:
    """When `pid` started, on a scale that setting the clock does not move.

    It is GONE if there is no such process, and 0 if there is one that we may not look at.
    """
    if sys.platform != "linux":
        return next((ask(partial(_created, process), 0.0) for process in existing([pid])), GONE)
    if fields := _stat(pid):
        return GONE if fields[0] == b"Z" else int(fields[19]) / os.sysconf("SC_CLK_TCK")
    try:
        os.getsid(pid or -1)
    except (OSError, OverflowError):
        return GONE
    return 0


def _created(process: Process) -> float:
    """On macOS, psutil's public method shifts the kernel's figure when the clock is adjusted."""
    if sys.platform == "darwin":
        return float(process._proc.create_time(monotonic=True))  # type: ignore[attr-defined]
    return process.create_time()


def environment_of(session: Whereabouts) -> dict[str, str]:
    """That of the agent's process, or nothing if it cannot be read."""
    is_there = is_visible(session) and is_alive(session)
    return next(map(environment, existing([session.pid])), {}) if is_there else {}


def age(pid: int) -> float:
    if sys.platform == "linux":
        now = time.clock_gettime(time.CLOCK_BOOTTIME)
    else:
        now = time.time()
    return now - start_time(pid)


def children(pid: int) -> list[int]:
    with suppress(OSError):
        if lists := list(Path(f"/proc/{pid}/task").glob("*/children")):
            return [int(child) for path in lists for child in path.read_text().split()]
    return [child.pid for parent in existing([pid]) for child in ask(parent.children, _NOBODY)]


def complete_ancestors(came_from: Origin) -> None:
    """On macOS the hook could name only its parent. Another host's ids are void."""
    if not is_this_host(came_from.host_id):
        came_from.ancestors = []
    elif sys.platform == "win32":
        came_from.ancestors = _without_strangers(came_from.ancestors)
    elif len(came_from.ancestors) <= 1 and not os.path.exists("/proc/self/stat"):
        # A sender that exits at once is gone by now, and the leader of its session is not.
        for nearest in list(existing([*came_from.ancestors, came_from.session_leader]))[:1]:
            above = [each.pid for each in (nearest, *parents(nearest)) if each.pid > 1]
            came_from.ancestors = list(dict.fromkeys(came_from.ancestors + above))


def _without_strangers(ancestors: list[int]) -> list[int]:
    """Windows still names a parent that has exited, whose id a newer process may have by now."""
    oldest = float("inf")
    for index, started in enumerate(map(start_time, ancestors)):
        if started > oldest:
            return ancestors[:index]
        if started > 0:
            oldest = started
    return ancestors


def ask(question: Callable[[], T], otherwise: T) -> T:
    """The result of one of psutil's methods, or `otherwise` if the process cannot be asked."""
    try:
        return question()
    except (psutil.Error, OSError):
        return otherwise


def existing(pids: Iterable[int]) -> Iterator[Process]:
    """Process 0 is left out. On macOS and Windows it exists, and is everyone's ancestor."""
    for pid in filter(None, pids):
        with suppress(psutil.Error, ValueError, OverflowError):
            if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
                yield process


def parents(process: Process) -> list[Process]:
    return [each for each in ask(process.parents, _NOBODY) if each.pid]


def everyone() -> Iterator[Process]:
    # The cache of `process_iter` is shared between threads, and outlives an `exec`.
    return existing(psutil.pids())


def named(*prefixes: str) -> list[Process]:
    """This user's processes whose names start with one of `prefixes`."""
    user = next(existing([os.getpid()])).username()
    found = [process for process in everyone() if name(process).startswith(prefixes)]
    return [process for process in found if ask(process.username, "") == user]


def name(process: Process) -> str:
    """The name is in lower case, and lacks the dot that Nix puts before a wrapped program."""
    return ask(process.name, "").lower().lstrip(".")


def arguments(process: Process) -> list[str]:
    command: list[str] = ask(process.cmdline, [])
    return command[1:]


def environment(process: Process) -> dict[str, str]:
    """On macOS it is empty for Apple's own programs, such as zsh and ssh."""
    return ask(process.environ, {})


def variables(process: Process) -> dict[str, str]:
    """The part of its environment that names its desktop and terminal."""
    env = environment(process)
    return {variable: env[variable] for variable in VARIABLES if env.get(variable)}


def tty(process: Process) -> str:
    is_known_to_have_none = _stat(process.pid)[4:5] == [b"0"]
    if sys.platform == "win32" or is_known_to_have_none:
        return ""
    if found := ask(process.terminal, None):
        return found
    # psutil lists the ttys once, and would miss every terminal opened since.
    with suppress(AttributeError):
        sys.modules["psutil._psposix"].get_terminal_map.cache_clear()
    return ask(process.terminal, None) or ""


def reads_a_terminal(process: Process) -> bool:
    """Only Linux shows a process's stdin. Elsewhere, a program that reads keys leaves a sign."""
    if sys.platform == "linux":
        stdin = ask(partial(os.readlink, f"/proc/{process.pid}/fd/0"), "/dev/tty")
        return stdin.startswith(("/dev/pts/", "/dev/tty", "/dev/console"))
    return sys.platform == "win32" or is_raw(tty(process))


def is_raw(device: str) -> bool:
    """Whether the tty hands each key to its reader at once, and not a line at a time."""
    if sys.platform == "win32":
        return False
    import termios

    try:
        with open(os.open(device, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK), "rb", 0) as opened:
            local_modes: int = termios.tcgetattr(opened)[3]
    except (OSError, termios.error):
        return False
    return not local_modes & termios.ICANON


def is_in_the_background(pid: int) -> bool:
    """Whether another job has the keyboard of its tty. Only Linux says so."""
    fields = _stat(pid)
    return bool(fields) and fields[2] != fields[5]


def is_on_tty(pid: int, device: str) -> bool:
    if sys.platform != "linux":
        return any(tty(process) == device for process in existing([pid]))
    try:
        return int(_stat(pid)[4]) == os.stat(device).st_rdev
    except (OSError, IndexError):
        return False


def _stat(pid: int) -> list[bytes]:
    """The fields of /proc/PID/stat that follow the name."""
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as stat:
            return stat.read().rpartition(b")")[2].split()
    except OSError:
        return []
