"""The spool: a folder of records for the worker, and a pipe, the doorbell, that wakes it.

Nothing here takes a lock or waits, so no fault in the worker can hold up an agent.
"""

import os
import stat
import sys
import time
import zlib

from agent_notify import __version__, files
from agent_notify.spool import lean_json, markers, origin

FORMAT = 2  # `reading` also reads format 1.
MOST_RECORDS = 5000
START_SECONDS = 5
TROUBLE = "trouble."
# On Windows an agent may run its MCP servers and tools in a job, and end all that they started. So
# this marks a worker that a query started, which the next hook replaces with one of its own.
PROVISIONAL = "provisional"
FIRST_NAMESPACE = "pid:[4026531836]"  # Linux gives this number to the one that it boots in.
PROBE = "agent_notify_probe"  # The field of a payload that only tests the way to the worker.


class Spool:
    def __init__(self, state: str | os.PathLike[str], login: str = "") -> None:
        self.state = os.path.abspath(state)
        self.login = login or origin.login(self.state)
        self.folder = os.path.join(self.state, "desks", self.login)
        self.records = os.path.join(self.folder, "spool")
        self.starting = os.path.join(self.folder, "starting")
        self.bus = os.path.join(self.folder, "bus")  # It holds the address of the session bus.
        self.lost = os.path.join(self.folder, "lost")
        self.provisional = os.path.join(self.folder, PROVISIONAL)
        self.doorbell = os.path.join(self.folder, "doorbell")
        if sys.platform == "win32":
            self.doorbell = rf"\\.\pipe\agent-notify-{zlib.crc32(os.fsencode(self.folder)):08x}"

    def prepare(self) -> None:
        for folder in (self.state, os.path.dirname(self.folder), self.folder, self.records):
            files.make_private_folder(folder)
            if os.stat(folder).st_mode & 0o700 != 0o700:
                os.chmod(folder, 0o700)
                self.note_trouble("folder")
        if self.login == origin.login(self.state):
            # A container must not give its network to a folder that an earlier release began.
            is_first = origin.is_where_it_began(self.state)
            for folder in (self.state, self.folder) if is_first else (self.folder,):
                for name, value in origin.identity().items():
                    _create(os.path.join(folder, name), value)
            _create(os.path.join(self.folder, origin.SANDBOX), origin.sandbox())
            # A bus that restarts at the same place has a new id, which would be refused.
            _create(self.bus, origin.bus_address(origin.variables()).partition(",guid=")[0])

    def is_of_this_host(self) -> bool:
        return origin.is_where_it_began(self.folder)

    def is_out_of_reach(self) -> bool:
        """Whether this is a sandbox, and the login is not its own.

        A worker that is started from here is a guest. It answers a query and leaves. It does not
        listen at the doorbell, so the login's own hooks start their own worker meanwhile.
        """
        return not (self.is_of_this_host() or origin.is_where_it_began(self.state))

    def may_end_with_its_sender(self) -> bool:
        """A sandbox or a container can end all its processes when the agent exits."""
        host = origin.read_small_file(os.path.join(self.state, origin.HOST))
        # The machine itself differs from that host too, once it has been given another name.
        return host not in ("", origin.host_id()) and origin.namespace("pid") != FIRST_NAMESPACE

    def note_trouble(self, name: str) -> None:
        """Leave word for `doctor` of something that went wrong, and was got over."""
        try:
            markers.put(self.folder, f"{TROUBLE}{name}")
        except OSError:
            return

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

    def greet(self) -> None:
        """Wake or start the worker. It gets secrets only from records, so it is given ours."""
        self.put({"hello": True, "origin": origin.capture(self.state)})
        self.wake_or_start()

    def wake_or_start(self, for_a_query: bool = False) -> None:
        """Another host starts its own worker, unless a person is waiting for a reply from it."""
        if sys.platform == "win32" and not for_a_query and files.delete(self.provisional):
            self._may_start()  # The marker keeps the worker that leaves from starting a third.
            self._launch(sys.executable)
        if not self.wake() and (for_a_query or self.is_of_this_host()):
            if sys.platform == "win32" and for_a_query and not os.path.exists(self.starting):
                markers.put(self.folder, PROVISIONAL)
            self.start()

    def wake(self) -> bool:
        """Wake the worker, and say whether there is one. A pipe opens only if it has a reader."""
        try:
            bell = os.open(self.doorbell, os.O_WRONLY | getattr(os, "O_NONBLOCK", 0))
        except OSError as error:
            # Windows calls a pipe invalid while the worker has yet to hear the ring before ours.
            return sys.platform == "win32" and not isinstance(error, FileNotFoundError)
        try:
            if sys.platform != "win32" and not stat.S_ISFIFO(os.fstat(bell).st_mode):
                return False
            os.write(bell, bytes(64))
        except BlockingIOError:  # The pipe is full of unheard rings, so the worker is stopped.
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
        if not self.wake():
            self._launch(python)
        if sys.platform != "win32":  # On Windows the worker does this, once it listens.
            files.delete(self.starting)

    def _launch(self, python: str) -> None:
        from agent_notify.spool import launch

        self._trim()
        if launch.make_doorbell(self.doorbell):
            self.note_trouble("doorbell")
        # -E and -P keep a project's own json.py or socket.py out of the worker.
        flags = ["-E", "-P", "-X", "utf8", "-m", "agent_notify"]
        stdin = os.devnull if self.is_out_of_reach() else self.doorbell
        launch.detached([python, *flags, "worker", self.state, self.login], stdin)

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
            files.delete(path)


def _create(path: str, text: str) -> None:
    """Write the file, unless it is there already."""
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(os.fsencode(text))
    except FileExistsError:
        return


def reply_to(path: str) -> str:
    """Where the worker answers the record at `path`."""
    return f"{path}.reply"


def write(path: str, value: object) -> None:
    files.write_atomically(path, lean_json.dumps(value), durable=False)
