"""What a terminal emulator did when it was asked to show a session."""

from typing import NamedTuple


class Reached(NamedTuple):
    tab: bool = False  # It selected the tab or split.
    window: bool = False  # It raised the window by its own means.
    obstacle: str = ""  # Why it could not raise the window, if that is known.
