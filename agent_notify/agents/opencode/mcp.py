"""Which session of OpenCode calls a tool."""

from agent_notify.agents.base import Fields
from agent_notify.fields import text
from agent_notify.text import clean


def caller(meta: object, stamp: object) -> Fields:
    return {"session": clean(text(stamp) or text(meta, "ai.opencode/sessionID"))}
