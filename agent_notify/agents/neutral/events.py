"""The neutral event."""

import os

from agent_notify.agents import Fields, Malformed
from agent_notify.agents.payload import digest, text

_TYPES = {
    "approval": "ask",
    "question": "ask",
    "plan": "ask",
    "finished": "finish",
    "failed": "finish",
    "working": "prompt",
    "ended": "end",
}


def reduce(payload: Fields) -> Fields | None:
    kind, session, cwd = (text(payload, name) for name in ("kind", "session", "cwd"))
    if kind not in _TYPES:
        raise Malformed(f'its "kind" must be one of {", ".join(_TYPES)}')
    is_wait = _TYPES[kind] in ("ask", "finish")
    request_id = text(payload, "request_id") if is_wait else ""
    return {
        "type": _TYPES[kind],
        "agent": text(payload, "agent")[:64] or "Agent",
        "session": session or digest(cwd),
        "kind": kind if is_wait else "",
        "id": request_id,
        "key": request_id or kind,
        "cwd": cwd and os.path.abspath(cwd),
        "quit": kind == "ended",
        # A script may never say `working`, so only requests of a named session are merged.
        "alone": is_wait and (_TYPES[kind] == "finish" or not session),
    }
