"""Claude Code's hook payloads."""

import os

from agent_notify.agents.base import CAUSES, Fields, Foreign, Malformed
from agent_notify.fields import items, text
from agent_notify.spool.lean_json import digest

_KINDS = {"AskUserQuestion": "question", "ExitPlanMode": "plan"}
_HINTS = {
    "permission_prompt": "approval",
    "elicitation_dialog": "question",
    "elicitation_url_dialog": "question",
}
_QUITS = ("prompt_input_exit", "clear", "logout", "resume")
# The quota came back while the machine slept, so the turn does not go on by itself.
WAITS_FOR_ENTER = "quota_auto_resume_stale"
WAKE_UP = "<task-notification>"


def reduce(payload: Fields) -> Fields | None:
    if _is_from_another_program(payload):
        raise Foreign("another program ran Claude Code's hooks")
    event = _meaning(payload, text(payload, "agent_id"))
    if not event:
        return None
    pid = os.environ.get("CLAUDE_PID", "")
    is_teammate = _is_teammate(payload)
    # A background session is unattended too, but a person opened it and will come back to it.
    is_background = os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli" and not is_teammate
    return {
        "session": text(payload, "session_id"),
        "turn": text(payload, "prompt_id"),
        "actor": text(payload, "agent_id"),
        "cwd": os.environ.get("CLAUDE_PROJECT_DIR") or text(payload, "cwd"),
        "working_folder": text(payload, "cwd"),
        "title": text(payload, "session_title"),
        "transcript": text(payload, "transcript_path"),
        "home": os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude"),
        "pid": int(pid) if pid.isdecimal() else 0,
        "headless": _is_unattended() and not is_background,
        "role": "teammate" if is_teammate else "",
    } | event


def _is_from_another_program(payload: Fields) -> bool:
    """Cursor, VS Code, Copilot and Devin all run the hooks in Claude Code's settings."""
    session = text(payload, "session_id")
    if session and session == os.environ.get("CLAUDE_CODE_SESSION_ID"):
        return False
    has_its_variable = "COPILOT_PROJECT_DIR" in os.environ or "DEVIN_PROJECT_DIR" in os.environ
    return has_its_variable or "cursor_version" in payload or "timestamp" in payload


def _is_unattended() -> bool:
    return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0"


def _is_teammate(payload: Fields) -> bool:
    """A teammate in a pane is a session of its own that has a type and was never prompted."""
    if payload.get("agent_id"):
        return False
    if payload.get("hook_event_name") == "TeammateIdle":
        return True
    # `--agent` gives a person's session a type too. These variables mark it and a background one.
    is_a_persons = "CLAUDE_CODE_AGENT" in os.environ or "CLAUDE_JOB_DIR" in os.environ
    is_prompted = bool(payload.get("prompt_id"))
    return "agent_type" in payload and _is_unattended() and not (is_prompted or is_a_persons)


def _meaning(payload: Fields, actor: str) -> Fields | None:
    match payload.get("hook_event_name"):
        case "SessionStart":
            return {"type": "session_started"}
        case "UserPromptSubmit":
            return _prompt(text(payload, "prompt"))
        case "PreToolUse":
            return {
                "type": "tool_started",
                "key": _key(payload),
                "call": text(payload, "tool_use_id"),
            }
        case "PermissionRequest":
            return _request(payload)
        case "PostToolUse" | "PostToolUseFailure":
            return {
                "type": "request_closed",
                "key": _key(payload),
                "call": text(payload, "tool_use_id"),
            }
        case "PostToolBatch":
            return {"type": "actor_done", "batch": _keys_of_the_batch(payload)}
        case "SubagentStop":
            return {"type": "actor_done"}
        case "Elicitation":
            question = text(payload, "message")
            return {
                "type": "request_opened",
                "kind": "question",
                "key": _form(payload),
                "text": question,
            }
        case "ElicitationResult":
            return {"type": "request_closed", "key": _form(payload)}
        case "Notification":
            return _notification(text(payload, "notification_type"), text(payload, "message"))
        case "Stop":
            return _stop(payload)
        case "StopFailure":
            cause = CAUSES.get(text(payload, "error"))
            return {"type": "turn_ended", "kind": "failed", "cause": cause}
        case "TeammateIdle":
            # A team is named after the start of its lead's session id.
            lead = "" if actor else text(payload, "team_name").removeprefix("session-")
            name = actor or text(payload, "teammate_name")
            return {"type": "teammate_idle", "actor": name, "lead": lead}
        case "Interrupt":
            return {"type": "actor_done" if actor else "interrupted"}
        case "SessionEnd":
            return {"type": "session_ended", "quit": payload.get("reason") in _QUITS}
        case "CwdChanged" | "FileChanged":  # Only the inbox listens to these.
            return None
    raise Malformed("it is no event that setup subscribes to")


def _prompt(prompt: str) -> Fields:
    if not prompt.startswith(WAKE_UP):
        return {"type": "prompted", "key": _schedule_key(prompt)}
    # The result of a shell, subagent or workflow is something that the session was waiting for.
    has_result = any(
        "<status>" in part and "<summary>Monitor" not in part for part in prompt.split(WAKE_UP)
    )
    return {"type": "resumed", "unprompted": not has_result}


def _schedule_key(prompt: str) -> str:
    """A tick is an ordinary prompt, known only by being the one that was scheduled."""
    # A bare `/loop` schedules a placeholder, which is filled in when it fires.
    if prompt.startswith(("<<autonomous-loop", "# Autonomous loop")):
        return "autonomous loop"
    return digest(prompt.strip()[:400])  # The list of schedules cuts long prompts short.


def _request(payload: Fields) -> Fields | None:
    tool = text(payload, "tool_name")
    if tool == "mcp__agent-notify__notify":
        # The tool raises a banner of its own. If nobody is there to approve it, a Notification
        # follows in six seconds and tells them.
        return None
    kind = _KINDS.get(tool, "approval")
    shown = tool if kind == "approval" else text(payload, "tool_input", "questions", 0, "question")
    return {"type": "request_opened", "kind": kind, "key": _key(payload), "text": shown}


def _notification(name: str, message: str) -> Fields | None:
    if name == "worker_permission_prompt":  # Nothing else tells of a request in a teammate's pane.
        teammate, _, tool = message.partition(" needs permission for ")
        kind = _KINDS.get(tool, "approval")
        return {
            "type": "request_opened",
            "kind": kind,
            "actor": teammate if tool else "teammate",
            "key": digest(message),
            "text": tool if kind == "approval" else "",
        }
    if name == WAITS_FOR_ENTER:
        return {"type": "request_opened", "kind": "question", "key": name}
    if name in _HINTS:
        is_question = message.endswith("AskUserQuestion")
        is_plan = message.endswith(("for the plan", "ExitPlanMode"))
        kind = "question" if is_question else "plan" if is_plan else _HINTS[name]
        return {"type": "request_hinted", "kind": kind}
    return {"type": "agent_idle"} if name == "idle_prompt" else None


def _stop(payload: Fields) -> Fields:
    tasks = items(payload, "background_tasks")
    running = [text(task, "type") for task in tasks if text(task, "status") == "running"]
    wakers = [_schedule_key(text(cron, "prompt")) for cron in items(payload, "session_crons")]
    if "monitor" in running:
        wakers.append("monitor")
    # Where turns have no id, or share one as a lead's do, the answer tells a Stop from a repeat.
    has_own_id = payload.get("prompt_id") and "teammate" not in running
    return {
        "type": "turn_ended",
        "kind": "finished",
        "reason": "background_work" if "subagent" in running or "workflow" in running else "",
        "key": "" if has_own_id else digest(payload.get("last_assistant_message")),
        "wakers": wakers[-64:],
        "teammates": running.count("teammate"),
    }


def _key(payload: Fields) -> str:
    """PermissionRequest has no call id, so a call is known by its input."""
    tool = text(payload, "tool_name")
    # Answering a question or a plan rewrites its input.
    return digest(payload.get("agent_id"), tool, tool in _KINDS or payload.get("tool_input"))


def _keys_of_the_batch(payload: Fields) -> list[str]:
    calls = [call for call in items(payload, "tool_calls")[-64:] if isinstance(call, dict)]
    return [_key(call | {"agent_id": payload.get("agent_id")}) for call in calls]


def _form(payload: Fields) -> str:
    return digest("form", payload.get("mcp_server_name"))
