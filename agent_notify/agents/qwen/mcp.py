"""Which session of Qwen Code calls a tool. A call does not say, so it is the process's latest."""

from agent_notify.agents.base import Fields
from agent_notify.spool import origin


def caller(meta: object, stamp: object) -> Fields:
    return {"pid": origin.parent(), "session": ""}
