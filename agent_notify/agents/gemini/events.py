"""Gemini CLI's hook payloads. They have no id for a turn or a tool call."""

import os

from agent_notify.agents.base import Fields, Foreign, Malformed
from agent_notify.fields import text
from agent_notify.spool.lean_json import digest
from agent_notify.spool.origin import read_small_file

QUESTION = "ask_user"
PLAN = "exit_plan_mode"
SHELL = "run_shell_command"
_EDITORS = ("write_file", "replace")


def reduce(payload: Fields) -> Fields | None:
    if "permission_mode" in payload:
        raise Foreign("another program ran Gemini CLI's hooks")
    event = _meaning(payload)
    return event and event | {
        "session": _session(text(payload, "session_id"), text(payload, "transcript_path")),
        "cwd": text(payload, "cwd"),
        "transcript": text(payload, "transcript_path"),
    }


def command_key(command: str) -> str:
    return digest("exec", command)


def _session(session: str, transcript: str) -> str:
    """A change of model gives a session a new id. Its transcript still begins with the first."""
    if not transcript or session[:8] in os.path.basename(transcript):
        return session
    header = read_small_file(transcript).partition("\n")[0]
    return header.partition('"sessionId":"')[2].partition('"')[0] or session


def _meaning(payload: Fields) -> Fields | None:
    match payload.get("hook_event_name"):
        case "SessionStart":
            return {"type": "session_started"}
        case "BeforeAgent":
            return {"type": "prompted"}
        case "BeforeTool" if payload.get("tool_name") == QUESTION:  # Only this event has its text.
            question = text(payload, "tool_input", "questions", 0, "question")
            doubted = {"type": "request_opened", "kind": "question", "reason": "not_asked"}
            return doubted | {"key": QUESTION, "text": question}
        case "Notification" if payload.get("notification_type") == "ToolPermission":
            return _request(payload.get("details"))
        case "AfterTool":
            return {"type": "request_closed", "key": _key_of_call(payload)}
        case "AfterAgent":
            return {"type": "turn_ended", "kind": "finished", "id": text(payload, "timestamp")}
        case "SessionEnd":
            is_cleared = payload.get("reason") == "clear"
            return {"type": "session_ended", "quit": is_cleared, "certain": True}
        case "BeforeTool" | "Notification":
            return None
    raise Malformed("it is no event that setup subscribes to")


def _request(details: object) -> Fields:
    approval = {"type": "request_opened", "kind": "approval"}
    match text(details, "type"):
        case "ask_user":
            return {"type": "request_hinted", "kind": "question", "key": QUESTION, "certain": True}
        case "exit_plan_mode":
            return {"type": "request_opened", "kind": "plan", "key": PLAN}
        case "exec":
            return approval | {"key": command_key(text(details, "command")), "text": SHELL}
        case "mcp":
            return approval | {"key": "mcp", "text": text(details, "toolName")}
        case "edit":
            return approval | {"key": "edit", "text": "edit"}
    return approval | {"key": "other"}


def _key_of_call(payload: Fields) -> str:
    """No call of a batch runs until all of its requests are answered, so a coarse key will do."""
    tool = text(payload, "tool_name")
    if tool in (QUESTION, PLAN):
        return tool
    if tool == SHELL:
        return command_key(text(payload, "tool_input", "command"))
    return "mcp" if "mcp_context" in payload else "edit" if tool in _EDITORS else "other"
