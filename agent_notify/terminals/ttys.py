"""Which processes are on a terminal's tty, and which program is at its other end."""

import os
import plistlib
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from psutil import Process

from agent_notify.core.terminal import Terminal
from agent_notify.system.processes import (
    ask,
    existing,
    is_in_the_background,
    is_on_tty,
    is_raw,
    name,
    parents,
    start_time,
    tty,
    variables,
)

INPUT_STEP = 8.0  # Linux notes the time of input only once in each such step.


def terminal_of(process: Process, env: dict[str, str] | None = None) -> Terminal:
    chain = _on_its_tty(process)
    while (holder := ask(chain[-1].parent, None)) and _passes_through(holder, tty(chain[-1])):
        chain += _on_its_tty(holder)
    if env is None:  # A program that is set to another group, as screen is, hides its own.
        env = next(filter(None, map(variables, chain)), {})
        if sys.platform == "darwin" and not env and (app := app_above(chain[-1])):
            env = {"__CFBundleIdentifier": app}
    return with_processes(env, tty(chain[-1]), chain)


def with_processes(env: dict[str, str], device: str, chain: list[Process]) -> Terminal:
    return Terminal(env, device, [p.pid for p in chain], [start_time(p.pid) for p in chain])


def _on_its_tty(process: Process) -> list[Process]:
    device = tty(process)
    return [process, *takewhile(lambda parent: tty(parent) == device, parents(process))]


def _passes_through(holder: Process, inner: str) -> bool:
    """Whether it shows the inner tty on its own, as `script` and `wrap` do.

    An emulator that was started from a shell has a tty too, but never takes its keys.
    """
    if not (inner and (outer := tty(holder))):
        return False
    takes_keys = is_raw(outer) and not is_in_the_background(holder.pid)
    return takes_keys and hosted_ttys(holder) == {inner}


def app_above(process: Process) -> str:
    """The id of the nearest app among its parents. Apple's own programs hide their variables."""
    for parent in parents(process):
        if name(parent).startswith("itermserver"):  # It lies outside its app, and can outlive it.
            return "com.googlecode.iterm2"
        # An editor's helper is an app inside the editor's.
        app, is_in_an_app, _ = ask(parent.exe, "").partition(".app/")
        if is_in_an_app:
            with suppress(Exception):  # plistlib has no one error for a damaged file.
                info = Path(f"{app}.app/Contents/Info.plist").read_bytes()
                return str(plistlib.loads(info)["CFBundleIdentifier"])
    return ""


def living(terminal: Terminal) -> list[Process]:
    return list(existing(_living_pids(terminal)))


def _living_pids(terminal: Terminal) -> Iterator[int]:
    pairs = zip(terminal.pids, terminal.started, strict=True)
    return (pid for pid, started in pairs if start_time(pid) == started)


def is_open(terminal: Terminal) -> bool:
    """A tty's name passes to the next login, so it is known by the processes that were on it."""
    if terminal.is_sandboxed:
        return True  # Only its multiplexer can tell.
    return any(not terminal.tty or is_on_tty(pid, terminal.tty) for pid in _living_pids(terminal))


def host(terminal: Terminal) -> Process | None:
    """The program at the other end of the tty: a terminal emulator, a multiplexer, sshd."""
    inside = living(terminal) if terminal.tty else []
    return ask(inside[-1].parent, None) if inside else None


def host_name(terminal: Terminal) -> str:
    return _outermost(terminal)[0]


def first_variables(terminal: Terminal) -> dict[str, str]:
    """Those of the first process on the tty, as its host gave them."""
    return _outermost(terminal)[1]


def _outermost(terminal: Terminal) -> tuple[str, dict[str, str]]:
    for pid, started in zip(terminal.pids[::-1], terminal.started[::-1], strict=True):
        if terminal.tty and start_time(pid) == started:
            return _describe(pid, started)
    return "", {}


@lru_cache(256)
def _describe(pid: int, started: float) -> tuple[str, dict[str, str]]:
    """The name of its parent, and its variables. Neither changes while it is on its tty."""
    for process in existing([pid]):
        parent = ask(process.parent, None)
        return name(parent) if parent else "", variables(process)
    return "", {}


def hosted_ttys(process: Process) -> set[str]:
    """A terminal emulator has one tty for each window, tab and split."""
    children: list[Process] = ask(process.children, [])
    return {tty(child) for child in children} - {"", tty(process)}


def is_alone(terminal: Terminal) -> bool:
    """Whether its emulator has no other window, tab or split."""
    emulator = host(terminal)
    return bool(emulator and hosted_ttys(emulator) == {terminal.tty})


def last_input(tty: str) -> float:
    """When a program last read from the tty, or 0 if that is not known."""
    try:
        return os.stat(tty).st_atime
    except OSError:
        return 0.0


def has_fresh_input(tty: str) -> bool:
    """Whether something may have been typed there in the last two seconds."""
    just_now = time.time() - 2
    return last_input(tty) >= just_now - just_now % INPUT_STEP
