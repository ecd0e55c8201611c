"""Copilot CLI's hook payloads. Most do not name their event, so the hook line does."""

import os

from agent_notify.agents.base import Fields, Foreign, Malformed
from agent_notify.fields import text
from agent_notify.spool.lean_json import digest

QUESTION = "ask_user"
PLAN = "exit_plan_mode"
WAKE_UP = "<system_notification>"
TICK = "[Scheduled prompt #"
_COMMAND = "Run command: "


def folder() -> str:
    return os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")


def reduce(payload: Fields) -> Fields | None:
    session = text(payload, "sessionId")
    if not session or not isinstance(payload.get("timestamp"), int | float):
        raise Foreign("another program, such as VS Code, ran Copilot CLI's hooks")
    if session == payload.get("agentId"):
        return None  # It is a subagent's own event. Its requests come under its session's id.
    event = _meaning(payload)
    return event and event | {
        "session": session,
        "cwd": text(payload, "cwd"),
        "transcript": os.path.join(folder(), "session-state", session, "events.jsonl"),
    }


def _meaning(payload: Fields) -> Fields | None:
    tool = text(payload, "toolName")
    match payload.get("hook_event_name"):
        case "sessionStart":
            return {"type": "session_started"}
        case "userPromptSubmitted":
            is_woken = text(payload, "prompt").startswith(WAKE_UP)
            is_a_tick = text(payload, "prompt").startswith(TICK)
            return {"type": "resumed" if is_woken else "prompted", "unprompted": is_a_tick}
        case "preToolUse" if tool == QUESTION:  # Only this event has its text.
            doubted = {"type": "request_opened", "kind": "question", "reason": "not_asked"}
            return doubted | {"key": tool, "text": text(payload, "toolArgs", "message")}
        case "preToolUse" if tool == PLAN:
            return {"type": "request_opened", "kind": "plan", "key": tool}
        case "notification" | "Notification":
            return _notification(text(payload, "notification_type"), text(payload, "message"))
        case "postToolUse" | "postToolUseFailure":
            command = text(payload, "toolArgs", "command")
            key = tool if tool in (QUESTION, PLAN) else digest(command)
            return {"type": "request_closed", "key": key}
        case "subagentStart":
            return {"type": "actor_started", "actor": text(payload, "agentId") or "subagent"}
        case "subagentStop":
            return {"type": "actor_done", "actor": text(payload, "agentId") or "subagent"}
        case "errorOccurred" if payload.get("errorContext") == "model_call":
            return {"type": "model_failed"}
        case "agentStop":
            return {"type": "turn_ended", "kind": "finished", "id": text(payload, "timestamp")}
        case "sessionEnd":
            reason = text(payload, "reason")
            return {"type": "session_ended", "certain": reason == "user_exit", "reason": reason}
        case "preToolUse" | "errorOccurred":
            return None
    raise Malformed("it is no event that setup subscribes to")


def _notification(name: str, message: str) -> Fields | None:
    if name == "permission_prompt":
        command = message.removeprefix(_COMMAND) if message.startswith(_COMMAND) else ""
        approval = {"type": "request_opened", "kind": "approval"}
        return approval | {"key": digest(command), "text": "bash" if command else ""}
    if name == "elicitation_dialog":
        return {"type": "request_hinted", "kind": "question", "key": QUESTION, "certain": True}
    return None
