"""Has one window until it is killed, and prints its handle. It takes a class and an owner or 0."""

import ctypes
import sys
from ctypes import wintypes

VISIBLE_POPUP = 0x90000000
user32 = ctypes.WinDLL("user32")


class WindowClass(ctypes.Structure):
    _fields_ = (
        ("style", wintypes.UINT),
        ("procedure", ctypes.c_void_p),
        ("extra_bytes", ctypes.c_int * 2),
        ("handles", wintypes.HANDLE * 4),
        ("menu", wintypes.LPCWSTR),
        ("name", wintypes.LPCWSTR),
    )


name, owner = sys.argv[1], wintypes.HWND(int(sys.argv[2]))
procedure = ctypes.cast(user32.DefWindowProcW, ctypes.c_void_p)
user32.RegisterClassW(ctypes.byref(WindowClass(procedure=procedure, name=name)))
style = wintypes.DWORD(VISIBLE_POPUP)
handle = user32.CreateWindowExW(0, name, name, style, 0, 0, 200, 100, owner, None, None, None)
print(handle, flush=True)
message = ctypes.byref(wintypes.MSG())
while user32.GetMessageW(message, None, 0, 0):
    user32.DispatchMessageW(message)
