"""`agent-notify mcp`: the protocol's methods."""

from __future__ import annotations

import json
import os
import sys

from agent_notify import __version__, paths
from agent_notify.mcp import catalog, rpc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_notify.mcp.rpc import Job, Json

VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
USAGE = "agent-notify: mcp takes only `--agent NAME` and `--state DIR`. See `mcp --help`."


def main(args: list[str]) -> int:
    options = dict(zip(args[::2], args[1::2], strict=False))
    if len(args) % 2 or options.keys() - {"--agent", "--state"}:
        print(USAGE, file=sys.stderr)
        return 2
    protocol, sys.stdout = sys.stdout.buffer, sys.stderr
    server = Server(options.get("--agent", ""), paths.resolve_state(options.get("--state", "")))
    try:
        rpc.Peer(server.answer, protocol).serve(sys.stdin.buffer)
    except KeyboardInterrupt:
        os._exit(0)  # A long poll is not waited for.
    return 0


class Server:
    def __init__(self, agent: str, state: str) -> None:
        self._agent, self._state = agent, state

    def answer(self, method: str, params: Json) -> Json | Job:
        match method:
            case "initialize":
                return _initialize(params)
            case "ping":
                return {}
            case "tools/list":
                return {"tools": catalog.tools(self._has_inbox())}
            case "tools/call":
                return self._call(params)
        raise rpc.Fault(rpc.NO_METHOD, f"There is no method {method[:80]!r}.")

    def _has_inbox(self) -> bool:
        """This is asked each time, so that `remove` and `--no-inbox` reach a running server."""
        from pathlib import Path

        from agent_notify.store import grants

        self._state = self._state or paths.state_dir()
        return "inbox" in grants.of(Path(self._state), self._agent, installed=True)

    def _call(self, params: Json) -> Job:
        from agent_notify.mcp import tools
        from agent_notify.mcp.call import STAMP, Call, caller

        name, arguments = params.get("name"), params.get("arguments")
        has_inbox = self._has_inbox()
        tool = next((tool for tool in catalog.tools(has_inbox) if tool["name"] == name), None)
        if not tool:
            raise rpc.Fault(rpc.INVALID_PARAMS, f"There is no tool {str(name)[:80]!r}.")
        if not isinstance(arguments, dict | None):
            raise rpc.Fault(rpc.INVALID_PARAMS, "arguments must be an object.")
        given = {key: value for key, value in (arguments or {}).items() if value is not None}
        who = caller(self._agent, params.get("_meta"), given.pop(STAMP, None))
        call = Call(self._state, who, tool, given)
        return lambda stop: _result(tools.answer(call, has_inbox, stop))


def _initialize(params: Json) -> Json:
    asked = params.get("protocolVersion")
    if not isinstance(asked, str):
        raise rpc.Fault(rpc.INVALID_PARAMS, "protocolVersion must be a string.")
    return {
        "protocolVersion": asked if asked in VERSIONS else VERSIONS[-1],
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "agent-notify", "version": __version__},
        "instructions": catalog.INSTRUCTIONS,
    }


def _result(value: Json) -> Json:
    # Lone surrogates are replaced, since one makes a strict client drop the whole reply.
    text = json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
    return {
        "content": [{"type": "text", "text": text}],
        "structuredContent": json.loads(text),
        "isError": "error" in value or value.get("status") == "rejected",
    }
