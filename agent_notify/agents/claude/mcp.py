"""Which session of Claude Code calls a tool."""

import os

from agent_notify.agents.base import Fields
from agent_notify.spool import origin


def caller(meta: object, stamp: object) -> Fields:
    # The server outlives `/clear`, so the variable goes stale and the process does not.
    return {"pid": origin.parent(), "session": os.environ.get("CLAUDE_CODE_SESSION_ID", "")}
