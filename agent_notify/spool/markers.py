"""Marker files, each of which exists only while some session needs to hear of a frequent event.

Mostly none does, and the shell that an agent runs those hooks in then leaves without starting
Python.
"""

import os

TOOL_CALLS = "listening"  # The end of a tool call matters while a request is open.
RETRIES = "retrying"  # A model request that succeeds matters after one that failed.
MESSAGES = "messages"  # The end of a tool call is a chance to tell of a new message.
AFTER_A_CALL = (TOOL_CALLS, MESSAGES)


def put(state: str | os.PathLike[str], name: str) -> None:
    path = os.path.join(state, name)
    os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    os.utime(path)
