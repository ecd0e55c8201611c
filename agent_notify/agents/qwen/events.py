"""Qwen Code's hook payloads. They have Claude Code's names, with another order and meaning."""

from agent_notify.agents.base import CAUSES, Fields, Malformed
from agent_notify.fields import items, text
from agent_notify.spool.lean_json import digest

_KINDS = {"ask_user_question": "question", "exit_plan_mode": "plan"}


def reduce(payload: Fields) -> Fields | None:
    event = _meaning(payload)
    return event and event | {
        "session": text(payload, "session_id"),
        "actor": text(payload, "agent_id"),
        "cwd": text(payload, "cwd"),
        "transcript": text(payload, "transcript_path"),
    }


def _meaning(payload: Fields) -> Fields | None:
    # A turn's own id is not unique, so its end is known by its time.
    ending = dict.fromkeys(("id", "key"), text(payload, "timestamp")) | {"type": "turn_ended"}
    match payload.get("hook_event_name"):
        case "SessionStart":
            return {"type": "session_started"}
        case "UserPromptSubmit":  # It also follows each batch of tools, with no prompt.
            is_prompt = payload.get("prompt") and not payload.get("agent_id")
            return {"type": "prompted"} if is_prompt else None
        case "PermissionRequest":
            return _request(payload)
        case "Notification":
            return _notification(text(payload, "notification_type"), text(payload, "message"))
        case "PreToolUse" | "PostToolBatch":  # Either comes once every dialog of a batch is over.
            return {"type": "actor_done"}
        case "Stop":
            subagents = [t for t in items(payload, "background_tasks") if text(t, "agent_type")]
            will_wake = any(text(each, "status") == "running" for each in subagents)
            reason = "background_work" if will_wake else ""
            wakers = ["schedule"] if items(payload, "crons") else []
            return {**ending, "kind": "finished", "reason": reason, "wakers": wakers}
        case "StopFailure":  # A retry has no hook, so each failure is a wait of its own.
            cause = CAUSES.get(text(payload, "error"))
            return {**ending, "kind": "failed", "cause": cause, "alone": True}
        case "SessionEnd":
            is_cleared = payload.get("reason") == "clear"
            return {"type": "session_ended", "quit": is_cleared, "certain": True}
    raise Malformed("it is no event that setup subscribes to")


def _request(payload: Fields) -> Fields:
    """It says what is asked for. Only the notification after it says that a person is asked."""
    tool = text(payload, "tool_name")
    kind = _KINDS.get(tool, "approval")
    shown = tool if kind == "approval" else text(payload, "tool_input", "questions", 0, "question")
    key = digest(payload.get("agent_id"), tool, payload.get("tool_input"))
    return {
        "type": "request_opened",
        "kind": kind,
        "key": key,
        "text": shown,
        "reason": "not_asked",
    }


def _notification(name: str, message: str) -> Fields | None:
    if name == "permission_prompt":
        return {"type": "request_hinted", "kind": _KINDS.get(message.split(" ")[-1], "approval")}
    return {"type": "agent_idle"} if name == "idle_prompt" else None
