"""Runs one of the system's programs under a deadline, out of sight."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress


async def run(*command: str, within: float, stdin: bytes = b"") -> tuple[int, str]:
    """The exit code and output. Raises TimeoutError, or another OSError if it cannot start."""
    process = await asyncio.create_subprocess_exec(
        *command,
        stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    try:
        async with asyncio.timeout(within):
            output, _ = await process.communicate(stdin or None)
    except BaseException:
        with suppress(OSError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
            await asyncio.wait_for(process.communicate(), 1)
        raise
    return await process.wait(), output.decode(errors="replace").strip()
