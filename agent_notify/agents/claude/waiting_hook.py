"""Claude Code takes an answer from a PermissionRequest hook that waits. Keep it lean."""

from __future__ import annotations

import os

from agent_notify.agents.base import Fields
from agent_notify.fields import items, pick, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_notify.core.session import Session

QUESTION = "AskUserQuestion"


def request(payload: Fields) -> Fields | None:
    # A hook that waits hides a subagent's dialog, and stalls a run that has none.
    is_attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1"
    is_at_a_prompt = is_attended and os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli"
    is_request = payload.get("hook_event_name") == "PermissionRequest"
    tool = text(payload, "tool_name")
    given = payload.get("tool_input")
    if not (is_at_a_prompt and is_request and isinstance(given, dict)):
        return None
    if payload.get("agent_id") or tool == "ExitPlanMode":
        return None
    if tool == QUESTION and not _is_one_choice(items(given, "questions")):
        return None
    return {"tool": tool, "input": given, "folder": payload.get("cwd")}


def decision(payload: Fields, choice: str, denial: str) -> Fields:
    """It never interrupts: a late one would abort what the user has approved in the terminal."""
    result: Fields = {"behavior": "allow"}
    given = payload["tool_input"]
    if choice == "deny":
        result = {"behavior": "deny", "message": denial}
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


def _is_one_choice(questions: list[object]) -> bool:
    has_options = bool(items(questions, 0, "options"))
    return len(questions) == 1 and has_options and not pick(questions, 0, "multiSelect")
