"""A witness on a session bus. It has no thread: the bus keeps messages until they are read."""

import contextlib
import io
import os
import select
import socket

from dbus_fast import Message
from dbus_fast._private.unmarshaller import Unmarshaller

_BUS = {"destination": "org.freedesktop.DBus", "path": "/org/freedesktop/DBus"}


class Monitor:
    def __init__(self, path):
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.connect(str(path))
        self._socket.sendall(b"\0AUTH EXTERNAL %s\r\n" % str(os.getuid()).encode().hex().encode())
        assert self._socket.recv(4096).startswith(b"OK")
        hello = Message(**_BUS, interface="org.freedesktop.DBus", member="Hello", serial=1)
        watch = Message(
            **_BUS,
            interface="org.freedesktop.DBus.Monitoring",
            member="BecomeMonitor",
            signature="asu",
            body=[[], 0],
            serial=2,
        )
        self._socket.sendall(b"BEGIN\r\n" + hello._marshall(False) + watch._marshall(False))
        self._socket.setblocking(False)
        self._unread = b""

    def read(self):
        """The messages that crossed the bus since the last call."""
        with contextlib.suppress(BlockingIOError, ConnectionResetError):
            while data := self._socket.recv(1 << 20):
                self._unread += data
        messages = []
        while len(self._unread) >= 16 and len(self._unread) >= (size := _size(self._unread)):
            messages.append(Unmarshaller(io.BytesIO(self._unread[:size])).unmarshall())
            self._unread = self._unread[size:]
        return messages

    def read_until_quiet(self):
        """The bus holds back what does not fit in the socket, and sends it only after a read."""
        messages = self.read()
        while messages and select.select([self._socket], [], [], 0.1)[0] and (more := self.read()):
            messages += more
        return messages

    def close(self):
        self._socket.close()


def _size(data):
    order = "little" if data[:1] == b"l" else "big"
    body, fields = (int.from_bytes(data[at : at + 4], order) for at in (4, 12))
    return 16 + fields + -fields % 8 + body
