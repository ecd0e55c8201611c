"""Tells an agent of pending messages, in the hook output that Claude Code and Codex share."""

from __future__ import annotations

import os

from agent_notify.agents.base import NUDGE
from agent_notify.spool import lean_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_notify.agents.base import Fields
    from agent_notify.agents.parts import Nudges


def reply(payload: Fields, nudges: Nudges, may_wake: bool) -> int:
    """This is all that an agent needs whose hooks cannot wake it."""
    write(payload, nudge(payload, nudges, "PostToolUse", NUDGE))
    return 0


def nudge(payload: Fields, nudges: Nudges, after_a_call: str, *wake_ups: str) -> Fields:
    """The agent waits for the event `after_a_call`. `wake_ups` begin the prompts of no user."""
    event = payload.get("hook_event_name")
    line = ""
    if payload.get("agent_id"):
        return {}
    if event == after_a_call:
        line = nudges.in_mid_turn()
    elif event == "SessionStart":
        line = nudges.at_start()
    elif event == "UserPromptSubmit":
        line = nudges.at_prompt(is_from_user=not str(payload.get("prompt")).startswith(wake_ups))
    return {"additionalContext": line} if line else {}


def write(payload: Fields, output: Fields) -> None:
    if output:
        named = {"hookEventName": payload.get("hook_event_name"), **output}
        os.write(1, lean_json.dumps({"hookSpecificOutput": named}))
