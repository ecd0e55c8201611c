"""Cursor's hook payloads. None tells of an approval, a question or a plan."""

import re

from agent_notify.agents.base import Fields, Foreign, Malformed
from agent_notify.fields import text

_KINDS = {"completed": "finished", "error": "failed"}


def reduce(payload: Fields) -> Fields | None:
    if "cursor_version" not in payload:
        raise Foreign("another program ran Cursor's hooks")
    if "subagents" in text(payload, "transcript_path").replace("\\", "/").split("/"):
        return None
    return _meaning(payload) | {
        "session": text(payload, "conversation_id") or text(payload, "session_id"),
        "cwd": _as_path(text(payload, "workspace_roots", 0)),
    }


def _as_path(root: str) -> str:
    """On Windows a root is the path of a URI, such as /c:/Users/me."""
    if not re.match(r"/[A-Za-z]:(/|\Z)", root):
        return root
    return f"{root[1].upper()}:/{root[4:]}".replace("/", "\\")


def _meaning(payload: Fields) -> Fields:
    turn = text(payload, "generation_id")
    status = text(payload, "status")
    match payload.get("hook_event_name"):
        case "sessionStart":
            return {"type": "session_started"}
        case "beforeSubmitPrompt":
            return {"type": "prompted", "turn": turn}
        case "stop" if status == "aborted":  # An error comes with this, before it or after.
            return {"type": "interrupted", "turn": turn}
        case "stop":
            loop = text(payload, "loop_count")
            ending = {"type": "turn_ended", "kind": _KINDS.get(status, "finished"), "turn": turn}
            return {**ending, "id": turn and f"{turn}:{loop}", "key": loop}
        case "sessionEnd":
            reason = text(payload, "reason")
            is_closed = reason in ("user_close", "window_close")
            return {"type": "session_ended", "quit": is_closed, "reason": reason}
    raise Malformed("it is no event that setup subscribes to")
