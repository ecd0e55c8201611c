"""Answers a tool call. A result with "error" is a tool error, as is a rejected receipt."""

from threading import Event

from agent_notify.core import arguments
from agent_notify.mcp.call import Call, Json
from agent_notify.spool import client


def answer(call: Call, has_inbox: bool, stop: Event) -> Json:
    result = _answer_without_the_inbox(call)
    if not has_inbox:
        return result
    from agent_notify.mcp import inbox_tools

    return inbox_tools.complete(call, result, stop)


def _answer_without_the_inbox(call: Call) -> Json:
    """The result is empty for a well-formed call to one of the inbox's tools."""
    if call.tool["name"] == "notify":
        return client.send(call.state, call.arguments, call.caller)
    if fault := arguments.fault(call.tool["inputSchema"], call.arguments):
        return {"error": fault}
    if call.tool["name"] == "notification_status":
        return client.status(call.state, call.caller)
    return {}
