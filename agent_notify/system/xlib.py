"""A program that asks the X server, so that users need no xdotool.

It runs apart from the worker, as Xlib waits for ever on a frozen server and exits on a lost one.
"""

import ctypes
import sys
import time
from ctypes import POINTER, byref, c_int, c_long, c_ulong, c_void_p

COMMAND = (sys.executable, "-I", "-S", __file__)

_CLIENT_MESSAGE = 33
_TO_WINDOW_MANAGER = 0x180000
_FROM_PAGER = 2
# A window may close between two questions, and the default handler would exit.
_IGNORE = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)(lambda display, error: 0)


class _ClientMessage(ctypes.Structure):
    _fields_ = (
        ("type", c_int), ("serial", c_ulong), ("send_event", c_int), ("display", c_void_p),
        ("window", c_ulong), ("message_type", c_ulong), ("format", c_int), ("data", c_long * 24),
    )  # fmt: skip


class _ScreenSaverInfo(ctypes.Structure):
    _fields_ = (
        ("window", c_ulong), ("state", c_int), ("kind", c_int), ("til_or_since", c_ulong),
        ("idle", c_ulong), ("event_mask", c_ulong),
    )  # fmt: skip


class _Server:
    def __init__(self) -> None:
        self.x = ctypes.CDLL("libX11.so.6")
        self.x.XOpenDisplay.restype = c_void_p
        self.x.XSetErrorHandler(_IGNORE)
        self.display = c_void_p(self.x.XOpenDisplay(None))
        if not self.display:
            sys.exit(1)
        self.root = c_ulong(self.x.XDefaultRootWindow(self.display))

    def windows(self) -> None:
        active = self._numbers(self.root, b"_NET_ACTIVE_WINDOW")[:1]
        for window in self._numbers(self.root, b"_NET_CLIENT_LIST"):
            for pid in self._numbers(c_ulong(window), b"_NET_WM_PID"):
                print(window, pid, window in active, self._title(c_ulong(window)).hex())

    def activate(self, window: str) -> None:
        kind = self._atom(b"_NET_ACTIVE_WINDOW")
        event = _ClientMessage(_CLIENT_MESSAGE, window=int(window), message_type=kind, format=32)
        event.data[0] = _FROM_PAGER  # Focus-stealing prevention lets a pager through.
        # Some window managers would ignore a window on another workspace, or fetch it.
        for desktop in self._numbers(c_ulong(int(window)), b"_NET_WM_DESKTOP"):
            switch = _ClientMessage(_CLIENT_MESSAGE, window=self.root, format=32)
            switch.message_type = self._atom(b"_NET_CURRENT_DESKTOP")
            switch.data[0] = desktop
            if 0 <= desktop < 0xFFFFFFFF:
                self._send(switch)
        self._send(event)
        for _ in range(100):
            if self._numbers(self.root, b"_NET_ACTIVE_WINDOW")[:1] == [int(window)]:
                print(True)
                return
            time.sleep(0.01)

    def idle(self) -> None:
        info = _ScreenSaverInfo()
        if ctypes.CDLL("libXss.so.1").XScreenSaverQueryInfo(self.display, self.root, byref(info)):
            print(info.idle)

    def _send(self, event: _ClientMessage) -> None:
        self.x.XSendEvent(self.display, self.root, 0, c_long(_TO_WINDOW_MANAGER), byref(event))

    def _atom(self, name: bytes) -> c_ulong:
        return c_ulong(self.x.XInternAtom(self.display, name, 0))

    def _numbers(self, window: c_ulong, name: bytes) -> list[int]:
        bits, count, data = self._property(window, name)
        return ctypes.cast(data, POINTER(c_ulong))[:count] if bits == 32 else []

    def _title(self, window: c_ulong) -> bytes:
        for name in (b"_NET_WM_NAME", b"WM_NAME"):
            bits, count, data = self._property(window, name)
            if bits == 8:
                return ctypes.string_at(data, count)
        return b""

    def _property(self, window: c_ulong, name: bytes) -> tuple[int, int, c_void_p]:
        """The size of its items in bits, their number, and where they lie."""
        bits = c_int()
        count = c_ulong()
        data = c_void_p()
        self.x.XGetWindowProperty(
            self.display, window, self._atom(name), c_long(0), c_long(4096), 0, c_ulong(0),
            byref(c_ulong()), byref(bits), byref(count), byref(c_ulong()), byref(data),
        )  # fmt: skip
        return bits.value, count.value, data


if __name__ == "__main__":
    getattr(_Server(), sys.argv[1])(*sys.argv[2:])
