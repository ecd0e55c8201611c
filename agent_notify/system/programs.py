"""Runs other programs out of sight, and ends them at a deadline."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress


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
    from agent_notify.system.threads import in_thread

    process = _start(command, stdin, None)
    try:
        return await in_thread(lambda: _finish(process, stdin, within))
    finally:
        if process.returncode is None:
            _kill(process)


def _start(
    command: tuple[str, ...], stdin: bytes, env: Mapping[str, str] | None
) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        command,
        env=env,
        stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _finish(process: subprocess.Popen[bytes], stdin: bytes, within: float) -> tuple[int, str]:
    try:
        output, _ = process.communicate(stdin or None, within)
    except subprocess.TimeoutExpired:
        _kill(process)
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=1)
        raise TimeoutError from None
    return process.returncode, output.decode(errors="replace").strip()


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
