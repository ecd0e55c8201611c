"""JSON-RPC over stdio, one message a line. Whatever arrives, the loop answers and carries on."""

from __future__ import annotations

import _thread
import json
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from threading import Event
    from typing import Any, BinaryIO

    Json = dict[str, Any]
    Job = Callable[[Event], Json]  # Slow work. The event is set if its caller gives up.

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
NO_METHOD = -32601
INVALID_PARAMS = -32602
INTERNAL = -32603
MAX_FRAME = 1 << 20  # Room for the largest inbox message with every byte escaped.
MAX_JOBS = 64


class Fault(Exception):
    def __init__(self, code: int, message: str) -> None:
        self.error: Json = {"code": code, "message": message}


class Peer:
    """`answer` gives a request's result, or a job to run beside the loop."""

    def __init__(self, answer: Callable[[str, Json], Json | Job], output: BinaryIO) -> None:
        self._answer = answer
        self._output = output
        self._writing = _thread.allocate_lock()
        self._jobs: dict[str | int, Event] = {}
        self._cancelled: set[str | int] = set()

    def serve(self, source: BinaryIO) -> None:
        for frame in _frames(source):
            self._receive(frame)
        # Long polls end now, and every job still answers before the process exits.
        for stop in list(self._jobs.values()):
            stop.set()

    def _receive(self, frame: bytes) -> None:
        id = None
        try:
            message = _parse(frame)
            if "method" not in message and ("result" in message or "error" in message):
                return
            id = message["id"] if type(message.get("id")) in (str, int) else None
            self._dispatch(id, message)
        except Exception as error:
            self._write(id, _failure(error))

    def _dispatch(self, id: str | int | None, message: Json) -> None:
        method = message.get("method")
        params = message.get("params")
        if message.get("jsonrpc") != "2.0" or not isinstance(method, str):
            raise Fault(INVALID_REQUEST, 'A request needs "jsonrpc": "2.0" and a method name.')
        if "id" not in message:
            if method == "notifications/cancelled" and isinstance(params, dict):
                self._cancel(params.get("requestId"))
            return
        if id is None or id in self._jobs:
            raise Fault(INVALID_REQUEST, "The id must be a string or integer that is not in use.")
        if not isinstance(params, dict | None):
            raise Fault(INVALID_PARAMS, "params must be an object.")
        result = self._answer(method, params or {})
        if callable(result):
            self._start(id, result)
        else:
            self._write(id, {"result": result})

    def _start(self, id: str | int, job: Job) -> None:
        import threading

        if len(self._jobs) >= MAX_JOBS:
            raise Fault(INTERNAL, f"{MAX_JOBS} calls are running already. Wait for one to end.")
        self._jobs[id] = threading.Event()
        threading.Thread(target=self._run, args=(id, job)).start()

    def _run(self, id: str | int, job: Job) -> None:
        try:
            reply = {"result": job(self._jobs[id])}
        except Exception as error:
            reply = _failure(error)
        with self._writing:
            wanted = id not in self._cancelled
            self._cancelled.discard(id)
            del self._jobs[id]
        if wanted:
            self._write(id, reply)

    def _cancel(self, id: object) -> None:
        with self._writing:
            # Some agents also cancel calls that have been answered.
            if isinstance(id, str | int) and id in self._jobs:
                self._cancelled.add(id)
                self._jobs[id].set()

    def _write(self, id: str | int | None, reply: Json) -> None:
        line = json.dumps({"jsonrpc": "2.0", "id": id, **reply}).encode() + b"\n"
        with self._writing:
            try:
                self._output.write(line)
                self._output.flush()
            except OSError:
                return  # The agent has gone, and stdin is about to end.


def _frames(source: BinaryIO) -> Iterator[bytes]:
    """Each line that is not blank. Of an oversized one, only enough to tell that it is."""
    while frame := source.readline(MAX_FRAME + 1):
        oversized = len(frame) > MAX_FRAME
        if oversized or frame.strip():
            yield frame
        while oversized and frame and not frame.endswith(b"\n"):
            frame = source.readline(MAX_FRAME)


def _parse(frame: bytes) -> Json:
    if len(frame) > MAX_FRAME:
        raise Fault(INVALID_REQUEST, "The message is larger than 1 MiB. Send less.")
    try:
        message = json.loads(frame)
    except (ValueError, RecursionError):
        raise Fault(PARSE_ERROR, "The line is not JSON in UTF-8.") from None
    if not isinstance(message, dict):
        raise Fault(INVALID_REQUEST, "A message must be one JSON object; batches are not taken.")
    return message


def _failure(error: Exception) -> Json:
    if not isinstance(error, Fault):
        sys.excepthook(type(error), error, error.__traceback__)
        error = Fault(INTERNAL, f"{type(error).__name__} in agent-notify. Its stderr has more.")
    return {"error": error.error}
