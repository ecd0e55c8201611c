"""Starts the worker in a session of its own, holding none of the agent's pipes."""

import os
import sys


def detached(command: list[str], doorbell: str) -> None:
    if sys.platform == "win32":
        import subprocess

        # DETACHED_PROCESS would cancel CREATE_NO_WINDOW, and a venv's launcher opens a console.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        null = subprocess.DEVNULL

        def spawn(flags: int) -> None:
            home = os.path.dirname(command[0])
            subprocess.Popen(
                command, stdin=null, stdout=null, stderr=null, cwd=home, creationflags=flags
            )

        try:
            spawn(flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:
            spawn(flags)
    else:
        if not os.path.exists(doorbell):
            os.mkfifo(doorbell, 0o600)
        # With the pipe as its stdin, the worker counts as listening from its first moment.
        stdio = enumerate([doorbell, os.devnull, os.devnull])
        opens = [(os.POSIX_SPAWN_OPEN, fd, path, os.O_RDWR, 0) for fd, path in stdio]
        try:
            os.posix_spawn(command[0], command, os.environ, file_actions=opens, setsid=True)
        except NotImplementedError:  # Portable builds of Python, such as conda's, lack `setsid`.
            import subprocess

            null = subprocess.DEVNULL
            with open(doorbell, "r+b", buffering=0) as bell:
                subprocess.Popen(
                    command, stdin=bell, stdout=null, stderr=null, start_new_session=True
                )
