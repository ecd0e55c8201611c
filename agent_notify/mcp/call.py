"""A call of one of our tools, and whose it is. Only the agent is believed, never the model."""

from typing import Any, NamedTuple

from agent_notify import agents

Json = dict[str, Any]
# A plugin of ours sets this argument on every call, over whatever the model put there.
STAMP = "_session"


class Call(NamedTuple):
    state: str
    caller: Json  # The "agent" and "session", and perhaps the agent's "pid".
    tool: Json
    arguments: Json


def caller(agent: str, meta: object, stamp: object) -> Json:
    find = agents.named(agent).caller
    return {"agent": agent} | (find(meta, stamp) if find else {"session": ""})
