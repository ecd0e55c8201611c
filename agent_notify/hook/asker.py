"""A hook that waits for the worker to bring an answer. Our plugins do the same in JavaScript.

The asker listens on loopback, and its event names the port and two secrets. The worker connects and
gives the first. The asker gives the second with its offer, so the text touches no file. The
worker later sends one choice, or hangs up. The asker replies with what became of the choice.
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
MOST_TEXT = 20_000  # More is never shown whole, and so is not passed on.


class Asker:
    def __init__(self, offer: Fields) -> None:
        self._offer = offer | {"text": str(offer["text"])[:MOST_TEXT]}
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._password, self._proof = os.urandom(16).hex(), os.urandom(16).hex()
        self.address = f"{self._listener.getsockname()[1]} {self._password} {self._proof}"

    def wait(self) -> str:
        """The choice, or "" once none can come."""
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # The agent sends it when its dialog closes.
        with suppress(OSError), self._accept_the_worker() as worker:
            worker.sendall(json.dumps({"proof": self._proof, **self._offer}).encode() + b"\n")
            worker.settimeout(None)
            if sys.platform != "win32":
                events = select.poll()
                events.register(worker, select.POLLIN)
                events.register(1, select.POLLHUP)  # The agent has gone.
                if any(descriptor == 1 for descriptor, _ in events.poll()):
                    return ""
            choice = worker.recv(64).decode(errors="replace").strip()
            if choice in self._choices():
                worker.sendall(b"sent\n")
                return choice
        return ""

    def _choices(self) -> list[str]:
        options = self._offer.get("options")
        count = len(options) if isinstance(options, list) else 0
        return [str(number + 1) for number in range(count)] or ["approve", "deny"]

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
