"""What the process list says about terminals."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from typing import TypeVar

import psutil
from psutil import Process

from agent_notify.focus.terminal import Terminal
from agent_notify.origin import VARIABLES
from agent_notify.store.processes import born, lacks_tty

T = TypeVar("T")


def ask(question: Callable[[], T], otherwise: T) -> T:
    """A process may exit at any moment, or belong to another user."""
    try:
        return question()
    except (psutil.Error, OSError):
        return otherwise


def existing(pids: Iterable[int]) -> Iterator[Process]:
    for pid in pids:
        with suppress(psutil.Error):
            if (process := Process(pid)).status() != psutil.STATUS_ZOMBIE:
                yield process


def named(*prefixes: str) -> list[Process]:
    """This user's processes whose names start with one of `prefixes`."""
    user = Process().username()
    # Not `process_iter`: its cache is shared between threads and outlives an `exec`.
    found = [p for p in existing(psutil.pids()) if name(p).startswith(prefixes)]
    return [process for process in found if ask(process.username, "") == user]


def name(process: Process) -> str:
    """In lower case, less the dot that Nix puts before a wrapped program."""
    return ask(process.name, "").lower().lstrip(".")


def tty(process: Process) -> str:
    if sys.platform == "win32" or lacks_tty(process.pid):
        return ""
    if found := ask(process.terminal, None):
        return found
    # psutil lists the ttys once, and would miss every terminal opened since.
    with suppress(AttributeError):
        sys.modules["psutil._psposix"].get_terminal_map.cache_clear()
    return ask(process.terminal, None) or ""


def variables(process: Process) -> dict[str, str]:
    env: dict[str, str] = ask(process.environ, {})
    return {variable: env[variable] for variable in VARIABLES if env.get(variable)}


def terminal_of(process: Process, env: dict[str, str] | None = None) -> Terminal:
    device = tty(process)
    chain = [process, *takewhile(lambda parent: tty(parent) == device, process.parents())]
    env = variables(process) if env is None else env
    return Terminal(env, device, [p.pid for p in chain], [born(p.pid) for p in chain])


def living(terminal: Terminal) -> list[Process]:
    started = dict(zip(terminal.pids, terminal.started, strict=True))
    return [p for p in existing(terminal.pids) if born(p.pid) == started[p.pid]]


def is_open(terminal: Terminal) -> bool:
    """A tty's name passes to the next login, so it is known by the processes that were on it."""
    return any(tty(process) == terminal.tty for process in living(terminal))


def host(terminal: Terminal) -> Process | None:
    """The program at the other end of the tty: a terminal emulator, a multiplexer, sshd."""
    inside = living(terminal) if terminal.tty else []
    return ask(inside[-1].parent, None) if inside else None


def host_name(terminal: Terminal) -> str:
    process = host(terminal)
    return name(process) if process else ""


def hosted_ttys(process: Process) -> set[str]:
    """One for each window, tab and split of a terminal emulator."""
    children: list[Process] = ask(process.children, [])
    return {tty(child) for child in children} - {"", tty(process)}
