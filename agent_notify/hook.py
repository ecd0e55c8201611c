"""What agents run: reduce one payload to an event, spool it, and get out of the way.

Every import here is paid for on every event, and exit code 2 would block the user's prompt or tool.
"""

import _signal  # type: ignore[import-not-found]  # `signal` loads enum's machinery.
import _thread
import os
import time
from _queue import Empty, SimpleQueue

from agent_notify import agents, gate, leanjson, origin, paths
from agent_notify.spool import Spool

MAX_BYTES = 64 * 1024 * 1024
PATIENCE = 1.5
PAUSE = 0.02


class Unusable(Exception):
    """Its message goes to `log`, so it never quotes the payload."""


def main(args: list[str]) -> None:
    """Never returns: a thread may still be reading stdin, and tidying up would only cost time."""
    code = 0
    try:
        _signal.signal(_signal.SIGTERM, _signal.SIG_IGN)  # `claude -p` sends it as it exits.
        code = _run(args)
    finally:
        os._exit(code)


def _run(args: list[str]) -> int:
    at = time.time()
    agent = args[0] if args and not args[0].startswith("-") else ""
    installed = "--state" in args[:-1]
    state = args[args.index("--state") + 1] if installed else paths.state_dir()
    payload = event = None
    record: dict[str, object] | None = None
    try:
        payload = _read_payload()
        if payload is not None and (event := agents.reduce(agent, payload)):
            record = {"event": {"at": at} | event, "origin": origin.capture()}
    except (Unusable, agents.Malformed) as error:
        record = {"problem": f"An event from {agent or 'a script'} was dropped: {error}."}
    if installed and not os.path.exists(os.path.join(state, paths.RECORD)):
        return 0  # Purged, and a running agent still holds the command.
    if record:
        spool = Spool(state)
        spool.put(record | {"installed": installed})
        spool.ring()
    if installed and event and event["type"] in ("ask", "echo"):
        gate.hold_open(state)  # The answer may come before a worker is up to do this.
    if payload and "--inbox" in args:
        from agent_notify.inbox import nudge

        return nudge.on_hook(state, agent, payload, args)
    return 0


def _read_payload() -> dict[str, object] | None:
    """Stdin as a JSON object, without waiting for an end that some callers never send."""
    chunks: SimpleQueue[bytes] = SimpleQueue()
    _thread.start_new_thread(_pump, (chunks,))
    data = bytearray()
    patience = PATIENCE
    while len(data) <= MAX_BYTES:
        try:
            chunk = chunks.get(timeout=patience)
        except Empty:
            if patience == PATIENCE:
                return _parse(data)
            try:
                return _parse(data)
            except Unusable:
                patience = PATIENCE
                continue
        if not chunk:
            return _parse(data)
        data += chunk
        patience = PAUSE if data[-64:].rstrip().endswith(b"}") else PATIENCE
    raise Unusable("it is larger than 64 MiB")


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
        payload = leanjson.loads(text)
    except RecursionError:
        raise Unusable("it is nested too deeply") from None
    except MemoryError:
        raise Unusable("there was not enough memory to read it") from None
    except ValueError:
        raise Unusable("it is not valid JSON") from None
    if not isinstance(payload, dict):
        raise Unusable("it is not a JSON object")
    return payload
