"""Ends what the tests started, and deletes their folders, however the test run itself ends.

It runs as a process of its own, out of Ctrl-C's reach. It reads one scratch folder on each line,
and sweeps when that pipe closes.
"""

import contextlib
import functools
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil

MARKER = "AGENT_NOTIFY_TEST"
_WINDOWS_NEEDS = {name: value for name, value in os.environ.items() if name == "SYSTEMROOT"}


def watch(folder):
    print(folder, file=_sweeper().stdin, flush=True)


def running_in(folders, pids):
    """The processes, among those, whose environment is that of a home in one of the folders."""
    found = []
    for pid in pids:
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            env = _environment(process)
            places = [Path(env[name]) for name in (MARKER, "HOME") if name in env]
            if any(not folders.isdisjoint([place, *place.parents]) for place in places):
                found.append(process)
    return found


def kill(processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def _environment(process):
    """For a moment in the middle of an `exec`, Linux shows it as empty."""
    for _ in range(50):
        if (env := process.environ()) or not process.exe():  # Kernel threads have neither.
            return env
        time.sleep(0.01)
    return {}


@functools.cache
def _sweeper():
    return subprocess.Popen(
        [sys.executable, "-P", __file__],
        env=_WINDOWS_NEEDS | {"PYTHONUTF8": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        encoding="utf-8",
        start_new_session=True,
    )


def _sweep():
    folders = {Path(line) for line in sys.stdin.read().splitlines()}
    while running := running_in(folders, psutil.pids()):
        kill(running)
        time.sleep(0.1)
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _sweep()
