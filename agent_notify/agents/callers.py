"""Tells which session calls one of our tools. The MCP server loads this: keep it lean.

Each function is given the call's `_meta`, and the argument that a plugin of ours set. It returns
the "session", and the agent's "pid" where that says more.
"""

import os

from agent_notify.agents.base import Fields
from agent_notify.fields import text
from agent_notify.spool import origin
from agent_notify.text import clean


def latest_of_the_process(meta: object, stamp: object) -> Fields:
    """This is for an agent whose calls name no session."""
    return {"pid": origin.parent(), "session": ""}


def of_claude(meta: object, stamp: object) -> Fields:
    # The server outlives `/clear`, so the variable goes stale and the process does not.
    return {"pid": origin.parent(), "session": os.environ.get("CLAUDE_CODE_SESSION_ID", "")}


def of_codex(meta: object, stamp: object) -> Fields:
    return {"session": clean(text(meta, "sessionId"))}


def of_copilot(meta: object, stamp: object) -> Fields:
    """Copilot CLI starts a server for each session."""
    return {"session": os.environ.get("COPILOT_AGENT_SESSION_ID", "")}


def of_opencode(meta: object, stamp: object) -> Fields:
    return {"session": clean(text(stamp) or text(meta, "ai.opencode/sessionID"))}
