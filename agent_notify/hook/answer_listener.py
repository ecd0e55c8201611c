"""A hook that waits for the worker to bring an answer. Our plugins do the same in JavaScript.

The asker listens on loopback, and its event names the port and two secrets. The worker connects and
gives the first. The asker gives the second with its request, so the text touches no file. The
worker later sends one line, or hangs up. The line is a choice, and after "deny" the model's message
as a JSON string. The asker replies with what became of it.
"""

import json
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress

from agent_notify.agents.base import Fields

WORKER_COMES_WITHIN = 15.0
MOST_SENT = 500_000  # A request with more JSON than this is too long to show, and is left out.


class AnswerListener:
    def __init__(self, request: Fields) -> None:
        self._request = request if len(json.dumps(request)) <= MOST_SENT else None
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._password = os.urandom(16).hex()
        self._proof = os.urandom(16).hex()
        self.address = f"{self._listener.getsockname()[1]} {self._password} {self._proof}"

    def wait(self) -> tuple[str, str]:
        """The choice and the message of a denial. The choice is "" once none can come."""
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # The agent sends it when its dialog closes.
        with suppress(OSError, ValueError), self._accept_the_worker() as worker:
            # A worker of an earlier release cannot read the request, and must offer no Approve.
            said = {"proof": self._proof, "request": self._request, "is_whole": False}
            worker.sendall(json.dumps(said).encode() + b"\n")
            worker.settimeout(None)
            if sys.platform != "win32":
                events = select.poll()
                events.register(worker, select.POLLIN)
                events.register(1, select.POLLHUP)  # The agent has gone.
                if any(descriptor == 1 for descriptor, _ in events.poll()):
                    return "", ""
            with worker.makefile("rb") as lines:
                choice, _, denial = lines.readline().decode().strip().partition(" ")
            if choice in ("approve", "deny") or choice.isdecimal():
                message = str(json.loads(denial)) if denial else ""
                worker.sendall(b"sent\n")
                return choice, message
        return "", ""

    def _accept_the_worker(self) -> socket.socket:
        """Any user's program can connect, so all but the one with the password are turned away."""
        deadline = time.monotonic() + WORKER_COMES_WITHIN
        with self._listener:
            while (left := deadline - time.monotonic()) > 0:
                self._listener.settimeout(left)
                caller, _ = self._listener.accept()
                caller.settimeout(2)
                with suppress(OSError):
                    if caller.recv(64) == f"{self._password}\n".encode():
                        return caller
                caller.close()
        raise TimeoutError
