"""Which session of Copilot CLI calls a tool. It starts a server for each."""

import os

from agent_notify.agents.base import Fields


def caller(meta: object, stamp: object) -> Fields:
    return {"session": os.environ.get("COPILOT_AGENT_SESSION_ID", "")}
