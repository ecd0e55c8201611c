"""Runs other programs out of sight, and ends them at a deadline."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

from agent_notify.system.threads import in_thread


def run(
    *command: str, within: float, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> tuple[int, str]:
    """The exit code and output. Raises TimeoutError, or another OSError if it cannot start."""
    return _finish(_start(command, stdin, env), stdin, within)


def succeeds(*command: str) -> bool:
    with suppress(OSError):
        return run(*command, within=20)[0] == 0
    return False


async def run_async(*command: str, within: float, stdin: bytes = b"") -> tuple[int, str]:
    """As `run`. Cancelling the call ends the program."""
    process = _start(command, stdin, None)
    try:
        return await in_thread(lambda: _finish(process, stdin, within))
    finally:
        if process.returncode is None:
            _kill(process)


def start(
    command: Sequence[str], stdin: int, stdout: int, env: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """Start a program apart from our terminal and our process group, where that can be done."""
    # On macOS a process that has used the network can crash in `fork`. Python uses posix_spawn
    # instead for a full path, if it need neither close descriptors nor begin a session.
    may_fork = sys.platform != "darwin"
    folders = os.pathsep.join(os.get_exec_path(env))
    program = command[0] if may_fork else shutil.which(command[0], path=folders)
    if not program:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
    return subprocess.Popen(
        [program, *command[1:]],
        env=env,
        stdin=stdin,
        stdout=stdout,
        stderr=subprocess.DEVNULL,
        close_fds=may_fork,
        start_new_session=may_fork,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _start(
    command: tuple[str, ...], stdin: bytes, env: Mapping[str, str] | None
) -> subprocess.Popen[bytes]:
    return start(command, subprocess.PIPE if stdin else subprocess.DEVNULL, subprocess.PIPE, env)


def _finish(process: subprocess.Popen[bytes], stdin: bytes, within: float) -> tuple[int, str]:
    try:
        output, _ = process.communicate(stdin or None, within)
    except subprocess.TimeoutExpired:
        _kill(process)
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=1)
        raise TimeoutError from None
    return process.returncode, output.decode(errors="replace").strip()


def kill_with_its_children(process: subprocess.Popen[bytes]) -> None:
    import psutil

    with suppress(psutil.Error):
        children = psutil.Process(process.pid).children(recursive=True)
        _kill(process)
        for child in children:
            with suppress(psutil.Error):
                child.kill()


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform in ("win32", "darwin"):
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
