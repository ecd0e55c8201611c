"""Which session a tool call comes from. Only the agent is believed, never the model."""

import os
from typing import Any

from agent_notify.agents.payload import text
from agent_notify.text import clean

# The argument that our OpenCode plugin sets on every call, over whatever the model put there.
STAMP = "_session"


def of(agent: str, meta: object, stamp: object) -> dict[str, Any]:
    """A caller as `client` takes it."""
    if agent == "claude":
        # The server outlives `/clear`, so the variable goes stale and the process does not.
        session = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
        return {"agent": agent, "pid": os.getppid(), "session": session}
    if agent == "opencode":
        session = text(stamp) or text(meta, "ai.opencode/sessionID")
    else:
        session = text(meta, "sessionId") if agent == "codex" else ""
    return {"agent": agent, "session": clean(session)}
