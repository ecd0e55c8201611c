"""Which session of Codex calls a tool."""

from agent_notify.agents.base import Fields
from agent_notify.fields import text
from agent_notify.text import clean


def caller(meta: object, stamp: object) -> Fields:
    return {"session": clean(text(meta, "sessionId"))}
