"""A file that exists while some session needs to hear of the end of each tool call.

Mostly none does, and the shell that an agent runs those hooks in then leaves without starting
Python. The hook loads this: keep it lean.
"""

import os


def path(state: str | os.PathLike[str]) -> str:
    return os.path.join(state, "listening")


def hold_open(state: str | os.PathLike[str]) -> None:
    os.close(os.open(path(state), os.O_CREAT | os.O_WRONLY, 0o600))
    os.utime(path(state))
