"""Reads the hook's stdin, without waiting for an end that some callers never send.

The hook loads this: keep it lean.
"""

import _thread
import os
import sys
from _queue import Empty, SimpleQueue

from agent_notify.agents.base import Malformed
from agent_notify.spool import lean_json

MAX_BYTES = 64 * 1024 * 1024
PROMPTLY = 1.5  # A caller that has sent nothing by then is not kept waiting.
PATIENCE = 8.0  # The rest of an event may take this long. Agents end a hook after 10 seconds.
LONG_PATIENCE = 60.0  # This applies once nobody is waiting for the hook.
PAUSE = 0.02  # After this much silence, input that ends in a brace is tried as it is.


def is_late() -> bool:
    """Whether nothing has come in time. Windows cannot tell, so there it never is."""
    if sys.platform == "win32":
        return False
    import select

    return not select.select([0], [], [], PROMPTLY)[0]


def release_the_caller() -> None:
    """Exit, and go on in a child that holds only stdin: a busy caller may yet send its event."""
    if sys.platform != "win32":
        if os.fork():
            os._exit(0)
        os.setsid()
        null = os.open(os.devnull, os.O_WRONLY)
        os.dup2(null, 1)
        os.dup2(null, 2)


def read(patience: float = PATIENCE) -> dict[str, object] | None:
    """Stdin as a JSON object, or None if it is empty."""
    chunks: SimpleQueue[bytes] = SimpleQueue()
    _thread.start_new_thread(_pump, (chunks,))
    data = bytearray()
    may_be_whole = False
    while len(data) <= MAX_BYTES:
        try:
            chunk = chunks.get(timeout=PAUSE if may_be_whole else patience)
        except Empty:
            if not may_be_whole:
                raise Malformed("it did not arrive whole in time") from None
            try:
                return _parse(data)
            except Malformed:
                may_be_whole = False
                continue
        if not chunk:
            return _parse(data)
        data += chunk
        may_be_whole = data[-64:].rstrip().endswith(b"}")
    raise Malformed("it is larger than 64 MiB")


def _pump(chunks: "SimpleQueue[bytes]") -> None:
    try:
        while chunk := os.read(0, 1 << 20):
            chunks.put(chunk)
    except OSError:
        pass
    chunks.put(b"")


def _parse(data: bytearray) -> dict[str, object] | None:
    text = data.decode(errors="replace").removeprefix("\ufeff")
    if not text or text.isspace():
        return None
    try:
        payload = lean_json.loads(text)
    except RecursionError:
        raise Malformed("it is nested too deeply") from None
    except MemoryError:
        raise Malformed("there was not enough memory to read it") from None
    except ValueError:
        raise Malformed("it is not valid JSON") from None
    if not isinstance(payload, dict):
        raise Malformed("it is not a JSON object")
    return payload
