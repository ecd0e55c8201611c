"""Codex's hook payloads."""

import os

from agent_notify.agents.base import NUDGE, Fields, Malformed
from agent_notify.fields import pick, text
from agent_notify.spool.lean_json import digest

QUESTION = "request_user_input"
ASYNC_QUESTION = "request_user_input_async"


def reduce(payload: Fields) -> Fields | None:
    event = _meaning(payload, text(payload, "agent_id"))
    # The events of a command have the folder that it runs in, which need not be the session's.
    folder = "working_folder" if payload.get("tool_name") == "Bash" else "cwd"
    return event and event | {
        "session": text(payload, "session_id"),
        "turn": text(payload, "turn_id"),
        "actor": text(payload, "agent_id"),
        folder: text(payload, "cwd"),
        "transcript": text(payload, "transcript_path"),
        "role": "hidden_thread" if _is_hidden_thread(payload) else "",
    }


def _is_hidden_thread(payload: Fields) -> bool:
    """Codex consolidates memories, and its app gets suggestions, in threads that nobody sees."""
    if payload.get("transcript_path"):
        return False
    parent = os.path.dirname(text(payload, "cwd"))
    at_home = parent == os.environ.get("CODEX_HOME") or os.path.basename(parent) == ".codex"
    return at_home or (is_in_the_app(dict(os.environ)) and "transcript_path" in payload)


def is_in_the_app(env: dict[str, str]) -> bool:
    return env.get("CODEX_INTERNAL_ORIGINATOR_OVERRIDE") == "Codex Desktop"


def _meaning(payload: Fields, actor: str) -> Fields | None:
    tool = text(payload, "tool_name")
    call = text(payload, "tool_use_id")
    match payload.get("hook_event_name"):
        case "SessionStart":
            return {"type": "session_started", "forked": payload.get("source") == "fork"}
        case "UserPromptSubmit" if not actor:
            woken = text(payload, "prompt").startswith(NUDGE)
            return {"type": "resumed" if woken else "prompted"}
        case "PreToolUse" if tool in (QUESTION, ASYNC_QUESTION):
            first = pick(payload, "tool_input", "questions", 0)
            return {
                "type": "request_opened",
                "kind": "question",
                "id": f"{text(payload, 'turn_id')}:{call}",
                "key": _key(payload),
                "text": text(first, "question") or text(first, "title"),
                "lasting": tool == ASYNC_QUESTION,
                "call": call if tool == QUESTION else "",
            }
        case "PreToolUse" if tool == "request_permissions":  # It fires no PermissionRequest.
            never_asks = payload.get("permission_mode") == "bypassPermissions"
            return {
                "type": "request_opened",
                "kind": "approval",
                "id": f"{text(payload, 'turn_id')}:{call}",
                "key": _key(payload),
                "text": tool,
                "call": call,
                "reason": "not_asked" if never_asks else "",
            }
        case "PreToolUse":
            return {"type": "tool_started", "key": _key(payload), "call": call}
        case "PermissionRequest":
            return {
                "type": "request_opened",
                "kind": "approval",
                "key": _key(payload),
                "text": tool,
            }
        case "PostToolUse" if tool != ASYNC_QUESTION:  # That one returns before it is answered.
            return {"type": "request_closed", "key": _key(payload), "call": call}
        case "PostModelRequest" if not actor:
            return {
                "type": "model_failed" if payload.get("status") == "failed" else "model_succeeded"
            }
        case "Stop":
            return {"type": "turn_ended", "kind": "finished"}
        case "Interrupt":
            return {"type": "actor_done" if actor else "interrupted"}
        case "SubagentStop":
            return {"type": "actor_done"}
        case "SessionEnd":
            return {"type": "session_ended"}
        case "UserPromptSubmit" | "PostToolUse" | "PostModelRequest":
            return None
    raise Malformed("it is no event that setup subscribes to")


def key_of_a_command(command: str) -> str:
    """The key that the session's own request to run this command has."""
    return _key({"tool_name": "Bash", "tool_input": {"command": command}})


def _key(payload: Fields) -> str:
    """PermissionRequest has no call id. It adds a description, and trims a patch."""
    command = pick(payload, "tool_input", "command")
    content = command.strip() if isinstance(command, str) else payload.get("tool_input")
    return digest(payload.get("agent_id"), payload.get("tool_name"), content)
