"""The `mcp` part of an agent whose tool calls name no session: it is their process's latest."""

from agent_notify.agents.base import Fields
from agent_notify.spool import origin


def caller(meta: object, stamp: object) -> Fields:
    return {"pid": origin.parent(), "session": ""}
