"""Claude Code's hook payloads."""

import os

from agent_notify.agents import Fields
from agent_notify.agents.payload import digest, pick, text

_KINDS = {"AskUserQuestion": "question", "ExitPlanMode": "plan"}
_ECHOES = {"permission_prompt": "approval", "elicitation_dialog": "question"}
_CAUSES = {
    "authentication_failed": "authentication",
    "billing_error": "usage limit",
    "rate_limit": "rate limit",
    "server_error": "server error",
    "overloaded": "server error",
    "model_not_found": "unknown model",
}
_QUITS = ("prompt_input_exit", "clear", "logout", "resume")


def reduce(payload: Fields) -> Fields | None:
    event = _meaning(payload, text(payload, "agent_id"))
    pid = os.environ.get("CLAUDE_PID", "")
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    return event and event | {
        "session": text(payload, "session_id"),
        "turn": text(payload, "prompt_id"),
        "actor": text(payload, "agent_id"),
        "cwd": os.environ.get("CLAUDE_PROJECT_DIR") or text(payload, "cwd"),
        "title": text(payload, "session_title"),
        "transcript": text(payload, "transcript_path"),
        "home": home,
        "pid": int(pid) if pid.isdecimal() else 0,
        "headless": os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0",
    }


def _meaning(payload: Fields, actor: str) -> Fields | None:
    match payload.get("hook_event_name"):
        case "SessionStart":
            return {"type": "start"}
        case "UserPromptSubmit":
            woken = text(payload, "prompt").startswith("<task-notification>")
            return {"type": "resume" if woken else "prompt"}
        case "PreToolUse":
            return {"type": "call", "key": _key(payload), "call": text(payload, "tool_use_id")}
        case "PermissionRequest":
            return _request(payload)
        case "PostToolUse" | "PostToolUseFailure":
            return {"type": "answer", "key": _key(payload), "call": text(payload, "tool_use_id")}
        case "PostToolBatch" | "SubagentStop":
            return {"type": "settle"}
        case "Elicitation":
            question = text(payload, "message")
            return {"type": "ask", "kind": "question", "key": _form(payload), "text": question}
        case "ElicitationResult":
            return {"type": "answer", "key": _form(payload)}
        case "Notification" if kind := _ECHOES.get(text(payload, "notification_type")):
            is_plan = text(payload, "message").endswith("for the plan")
            return {"type": "echo", "kind": "plan" if is_plan else kind}
        case "Stop":
            return _stop(payload)
        case "StopFailure":
            cause = _CAUSES.get(text(payload, "error"))
            return {"type": "finish", "kind": "failed", "cause": cause}
        case "Interrupt":
            return {"type": "settle" if actor else "stop"}
        case "SessionEnd":
            return {"type": "end", "quit": payload.get("reason") in _QUITS}
    return None


def _request(payload: Fields) -> Fields | None:
    tool = text(payload, "tool_name")
    if tool == "mcp__agent-notify__notify":
        # The tool raises a banner of its own. If nobody is there to approve it, a Notification
        # follows in six seconds and tells them.
        return None
    kind = _KINDS.get(tool, "approval")
    shown = tool if kind == "approval" else text(payload, "tool_input", "questions", 0, "question")
    return {"type": "ask", "kind": kind, "key": _key(payload), "text": shown}


def _stop(payload: Fields) -> Fields:
    tasks = payload.get("background_tasks")
    will_wake = isinstance(tasks, list) and any(
        (pick(task, "type"), pick(task, "status")) == ("subagent", "running") for task in tasks
    )
    return {
        "type": "finish",
        "kind": "finished",
        "excuse": "background_work" if will_wake else "",
        # Without a prompt id, only the answer tells this turn's Stop from a repeat of the last.
        "key": "" if payload.get("prompt_id") else digest(payload.get("last_assistant_message")),
    }


def _key(payload: Fields) -> str:
    """PermissionRequest has no call id, so a call is known by its input."""
    tool = text(payload, "tool_name")
    # Answering a question or a plan rewrites its input.
    return digest(payload.get("agent_id"), tool, tool in _KINDS or payload.get("tool_input"))


def _form(payload: Fields) -> str:
    return digest("form", payload.get("mcp_server_name"))
