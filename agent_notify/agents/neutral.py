"""The neutral event, which any other agent or script can send. It needs no setup."""

import os

from agent_notify.agents.base import Fields, Malformed
from agent_notify.fields import text
from agent_notify.spool.lean_json import digest

_TYPES = {
    "approval": "request_opened",
    "question": "request_opened",
    "plan": "request_opened",
    "finished": "turn_ended",
    "failed": "turn_ended",
    "working": "prompted",
    "ended": "session_ended",
}


def reduce(payload: Fields) -> Fields | None:
    kind, session, cwd = (text(payload, name) for name in ("kind", "session", "cwd"))
    if kind not in _TYPES:
        raise Malformed(f'its "kind" must be one of {", ".join(_TYPES)}')
    is_wait = _TYPES[kind] in ("request_opened", "turn_ended")
    request_id = text(payload, "request_id") if is_wait else ""
    return {
        "type": _TYPES[kind],
        "agent": text(payload, "agent")[:64] or "Agent",
        "session": session or digest(cwd),
        "kind": kind if is_wait else "",
        "id": request_id,
        "key": request_id or kind,
        "cwd": cwd and os.path.abspath(cwd),
        "neutral": True,
        "quit": kind == "ended",
        # A script may never say `working`, so only requests of a named session are merged.
        "alone": is_wait and (_TYPES[kind] == "turn_ended" or not session),
    }
