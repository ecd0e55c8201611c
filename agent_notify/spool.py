"""The way to a worker: a folder of records, and a doorbell. The hook loads this: keep it lean.

Nothing here takes a lock or waits, so no fault in the worker can hold up an agent.
"""

import os
import sys
import time
import zlib

from agent_notify import __version__, leanjson, origin

FORMAT = 1
MOST_RECORDS = 5000
START_SECONDS = 5
PROBE = "agent_notify_probe"  # The field of a payload that only tests the way to the worker.


class Spool:
    def __init__(self, state: str | os.PathLike[str], desk: str = "") -> None:
        self.state = os.path.abspath(state)
        self.desk = desk or origin.desk()
        self.folder = os.path.join(self.state, "desks", self.desk)
        self.records = os.path.join(self.folder, "spool")
        self.starting = os.path.join(self.folder, "starting")
        self.lost = os.path.join(self.folder, "lost")
        self.doorbell = os.path.join(self.folder, "doorbell")
        if sys.platform == "win32":
            self.doorbell = rf"\\.\pipe\agent-notify-{zlib.crc32(os.fsencode(self.folder)):08x}"

    def prepare(self) -> None:
        for folder in (self.state, os.path.dirname(self.folder), self.folder, self.records):
            os.makedirs(folder, 0o700, exist_ok=True)

    def put(self, record: dict[str, object], tag: str = "") -> str:
        """Store `record` whole or not at all, and return its path, which holds `tag`."""
        if not os.path.isdir(self.records):
            self.prepare()
        name = f"{time.time_ns():020}-{tag or os.urandom(6).hex()}.json"
        path = os.path.join(self.records, name)
        sender = {"format": FORMAT, "release": __version__, "python": sys.executable}
        write(path, record | sender)
        return path

    def note_loss(self) -> None:
        """Leave word that records were lost, in an empty file, which fits on a full disk."""
        os.close(os.open(self.lost, os.O_CREAT | os.O_WRONLY, 0o600))

    def pending(self) -> list[str]:
        """The records' paths, oldest first."""
        names = sorted(name for name in os.listdir(self.records) if name.endswith(".json"))
        return [os.path.join(self.records, name) for name in names]

    def ring(self) -> None:
        """Wake the worker, or start one."""
        if not self.knock():
            self.start()

    def knock(self) -> bool:
        """Wake the worker if there is one: a pipe opens only while somebody listens to it."""
        try:
            bell = os.open(self.doorbell, os.O_WRONLY | getattr(os, "O_NONBLOCK", 0))
        except OSError as error:
            # Windows calls a pipe invalid while the worker has yet to hear the ring before ours.
            return sys.platform == "win32" and not isinstance(error, FileNotFoundError)
        try:
            os.write(bell, bytes(64))
        except BlockingIOError:  # A thousand rings unheard: the worker is stopped.
            self._trim()
        except OSError:
            return False
        finally:
            os.close(bell)
        return True

    def start(self, python: str = sys.executable) -> None:
        self.prepare()
        if not self._may_start():
            return
        if not self.knock():
            self._trim()
            # -E and -P keep a project's own json.py or socket.py out of the worker.
            flags = ["-E", "-P", "-X", "utf8", "-m", "agent_notify"]
            _detach([python, *flags, "worker", self.state, self.desk], self.doorbell)
        if sys.platform != "win32":  # There, the worker does this once it listens.
            take(self.starting)

    def _may_start(self) -> bool:
        """Of many hooks at once, one starts a worker. Its marker lapses if that one dies."""
        try:
            os.close(os.open(self.starting, os.O_CREAT | os.O_EXCL, 0o600))
        except FileExistsError:
            if abs(time.time() - os.stat(self.starting).st_mtime) < START_SECONDS:
                return False
            os.utime(self.starting)
        return True

    def _trim(self) -> None:
        for path in self.pending()[:-MOST_RECORDS]:
            self.note_loss()
            take(path)


def reply_to(path: str) -> str:
    """Where the worker answers the record at `path`."""
    return f"{path}.reply"


def write(path: str, value: object) -> None:
    draft = f"{path}.draft"
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(leanjson.dumps(value))
        os.rename(draft, path)
    except OSError:
        take(draft)
        raise


def take(path: str) -> bool:
    """Delete a file, and say whether this call did: of two takers, only one is told yes."""
    try:
        os.unlink(path)
    except (FileNotFoundError, PermissionError):
        return False
    return True


def _detach(command: list[str], doorbell: str) -> None:
    """Run `command` in a session of its own, holding none of the agent's pipes."""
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
        # With the pipe as its stdin, it answers the bell from its first moment to its last.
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
