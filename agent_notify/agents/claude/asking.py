"""Claude Code takes an answer from a PermissionRequest hook that waits. Keep it lean."""

from __future__ import annotations

import os

from agent_notify.agents.base import DENIED, Fields
from agent_notify.fields import items, pick, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_notify.core.session import Session

QUESTION = "AskUserQuestion"


def offer(payload: Fields) -> Fields | None:
    # A hook that waits hides a subagent's dialog, and stalls a run that has none.
    is_attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1"
    is_at_a_prompt = is_attended and os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli"
    is_request = payload.get("hook_event_name") == "PermissionRequest"
    tool, given = text(payload, "tool_name"), payload.get("tool_input")
    if not (is_at_a_prompt and is_request and isinstance(given, dict)):
        return None
    if payload.get("agent_id") or tool == "ExitPlanMode":
        return None
    return _question(given) if tool == QUESTION else {"text": _call(tool, given)}


def decision(payload: Fields, choice: str) -> Fields:
    """It never interrupts: a late one would abort what the user has approved in the terminal."""
    result: Fields = {"behavior": "allow"}
    given = payload["tool_input"]
    if choice == "deny":
        result = {"behavior": "deny", "message": DENIED}
    elif choice != "approve" and isinstance(given, dict):
        question = given["questions"][0]
        answers = {question["question"]: question["options"][int(choice) - 1]["label"]}
        result["updatedInput"] = given | {"answers": answers}
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": result}}


def has_taken(session: Session, since: float) -> bool:
    from agent_notify.agents import transcripts

    entries = transcripts.recent_entries(session.transcript, b'"hook_permission_decision"')
    decisions = (each for each in entries if text(each, "type") == "attachment")
    return transcripts.time_of(next(decisions, None)) >= since


def _call(tool: str, given: Fields) -> str:
    import json

    command = given.get("command")
    if tool != "Bash" or not isinstance(command, str):
        return f"{tool}: {json.dumps(given, ensure_ascii=False)}"
    # The description is the model's own word for it, and changes nothing.
    rest = {name: given[name] for name in given if name not in ("command", "description")}
    return f"{tool}{json.dumps(rest, ensure_ascii=False) if rest else ''}: {command}"


def _question(given: Fields) -> Fields | None:
    questions = items(given, "questions")
    options = [text(each, "label") for each in items(questions, 0, "options")]
    if len(questions) != 1 or pick(questions, 0, "multiSelect") or not options:
        return None
    return {"text": text(questions, 0, "question"), "options": options}
