"""Tells Wine from Windows, for the few tests where they differ."""

import ctypes

WINE = hasattr(ctypes.CDLL("ntdll"), "wine_get_version")
