"""A top-level window, on any window system."""

from collections.abc import Callable
from typing import NamedTuple


class Window(NamedTuple):
    id: str
    pid: int
    active: bool
    activate: Callable[[], bool]  # Raises it, and says whether that worked.
    whole: bool = False  # It shows one terminal and nothing else.
