"""Answers a tool call. A result with "error" is a tool error, as is a rejected receipt."""

from threading import Event
from typing import Any, NamedTuple

from agent_notify import client

Json = dict[str, Any]
_TYPES = {"string": (str,), "number": (int, float), "array": (list,)}


class Call(NamedTuple):
    state: str
    caller: Json
    tool: Json
    arguments: Json


def answer(call: Call, has_inbox: bool, stop: Event) -> Json:
    result = _without_mail(call)
    if not has_inbox:
        return result
    from agent_notify.mcp import mail

    return mail.complete(call, result, stop)


def _without_mail(call: Call) -> Json:
    """Empty for a well-formed call to one of the inbox's tools."""
    if call.tool["name"] == "notify":
        return client.send(call.state, call.arguments, call.caller)
    if fault := _fault(call.tool["inputSchema"], call.arguments):
        return {"error": fault}
    if call.tool["name"] == "notification_status":
        return client.status(call.state, call.caller)
    return {}


def _fault(schema: Json, arguments: Json) -> str:
    fields = schema["properties"]
    for name, value in arguments.items():
        if name not in fields:
            return (
                f"There is no field {name[:40]!r}. The fields are: {', '.join(fields) or 'none'}."
            )
        kind = fields[name]["type"]
        if type(value) not in _TYPES[kind]:
            return f"The field {name} must be of type {kind}."
        if kind == "array" and not all(isinstance(item, str) for item in value):
            return f"The field {name} must hold only strings."
    missing = [name for name in schema["required"] if name not in arguments]
    return f"The field {missing[0]} is required." if missing else ""
