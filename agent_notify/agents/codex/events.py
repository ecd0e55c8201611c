"""Codex's hook payloads."""

import os

from agent_notify.agents import NUDGE, Fields
from agent_notify.agents.payload import digest, pick, text

QUESTION = "request_user_input"
ASYNC_QUESTION = "request_user_input_async"


def reduce(payload: Fields) -> Fields | None:
    event = None if _is_housekeeping(payload) else _meaning(payload, text(payload, "agent_id"))
    return event and event | {
        "session": text(payload, "session_id"),
        "turn": text(payload, "turn_id"),
        "actor": text(payload, "agent_id"),
        "cwd": text(payload, "cwd"),
        "transcript": text(payload, "transcript_path"),
    }


def _is_housekeeping(payload: Fields) -> bool:
    """Codex consolidates its memories in a session of its own, which nobody waits on."""
    parent = os.path.dirname(text(payload, "cwd"))
    at_home = parent == os.environ.get("CODEX_HOME") or os.path.basename(parent) == ".codex"
    return at_home and not payload.get("transcript_path")


def _meaning(payload: Fields, actor: str) -> Fields | None:
    tool, call = text(payload, "tool_name"), text(payload, "tool_use_id")
    match payload.get("hook_event_name"):
        case "SessionStart":
            return {"type": "start"}
        case "UserPromptSubmit" if not actor:
            woken = text(payload, "prompt").startswith(NUDGE)
            return {"type": "resume" if woken else "prompt"}
        case "PreToolUse" if tool in (QUESTION, ASYNC_QUESTION):
            first = pick(payload, "tool_input", "questions", 0)
            return {
                "type": "ask",
                "kind": "question",
                "id": f"{text(payload, 'turn_id')}:{call}",
                "key": _key(payload),
                "text": text(first, "question") or text(first, "title"),
                "lasting": tool == ASYNC_QUESTION,
            }
        case "PreToolUse":
            return {"type": "call", "key": _key(payload), "call": call}
        case "PermissionRequest":
            return {"type": "ask", "kind": "approval", "key": _key(payload), "text": tool}
        case "PostToolUse" if tool != ASYNC_QUESTION:  # That one returns before it is answered.
            return {"type": "answer", "key": _key(payload), "call": call}
        case "PostModelRequest" if not actor:
            return {"type": "stumble" if payload.get("status") == "failed" else "recover"}
        case "Stop":
            return {"type": "finish", "kind": "finished"}
        case "Interrupt":
            return {"type": "settle" if actor else "stop"}
        case "SubagentStop":
            return {"type": "settle"}
        case "SessionEnd":
            return {"type": "end"}
    return None


def _key(payload: Fields) -> str:
    """PermissionRequest has no call id. It adds a description, and trims a patch."""
    command = pick(payload, "tool_input", "command")
    content = command.strip() if isinstance(command, str) else payload.get("tool_input")
    return digest(payload.get("agent_id"), payload.get("tool_name"), content)
