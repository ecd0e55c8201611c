"""`agent-notify mcp`: the protocol's methods."""

from __future__ import annotations

import json
import os
import sys

from agent_notify import __version__, paths
from agent_notify.fields import text
from agent_notify.mcp import catalog, rpc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_notify.mcp.rpc import Job, Json

VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
# This version has no handshake: each request names it.
STATELESS = "2026-07-28"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
SERVER_KEY = "io.modelcontextprotocol/serverInfo"
UNSUPPORTED_VERSION = -32022
NOT_TO_BE_CACHED = {"ttlMs": 0, "cacheScope": "private"}  # Setup can change the tools at any time.
SERVER = {"name": "agent-notify", "version": __version__}
ABOUT = {"capabilities": {"tools": {}}, "instructions": catalog.INSTRUCTIONS}
USAGE = "agent-notify: mcp takes only `--agent NAME` and `--state DIR`. See `mcp --help`."


def main(args: list[str]) -> int:
    options = dict(zip(args[::2], args[1::2], strict=False))
    if len(args) % 2 or options.keys() - {"--agent", "--state"}:
        print(USAGE, file=sys.stderr)
        return 2
    protocol = sys.stdout.buffer
    sys.stdout = sys.stderr
    server = Server(options.get("--agent", ""), paths.resolve_state(options.get("--state", "")))
    try:
        rpc.Peer(server.answer, protocol).serve(sys.stdin.buffer)
    except KeyboardInterrupt:
        os._exit(0)  # A long poll is not waited for.
    return 0


class Server:
    def __init__(self, agent: str, state: str) -> None:
        self._agent = agent
        self._state = state

    def answer(self, method: str, params: Json) -> Json | Job:
        is_stateless = _is_stateless(params)
        complete: Json = {"resultType": "complete"} if is_stateless else {}
        listed = complete | NOT_TO_BE_CACHED if is_stateless else {}
        match method:
            case "initialize":
                return _initialize(params)
            case "server/discover" if is_stateless:
                about = ABOUT | {"_meta": {SERVER_KEY: SERVER}}
                return listed | about | {"supportedVersions": [*VERSIONS, STATELESS]}
            case "ping":
                return complete
            case "tools/list":
                return listed | {"tools": catalog.tools(self._has_inbox())}
            case "tools/call":
                call = self._call(params)
                return lambda stop: complete | call(stop)
        raise rpc.Fault(rpc.NO_METHOD, f"There is no method {method[:80]!r}.")

    def _has_inbox(self) -> bool:
        """This is asked each time, so that `remove` and `--no-inbox` reach a running server."""
        from pathlib import Path

        from agent_notify.store import manifest

        self._state = self._state or paths.state_dir()
        return "inbox" in manifest.grant_of(Path(self._state), self._agent, installed=True)

    def _call(self, params: Json) -> Job:
        from agent_notify.mcp import tools
        from agent_notify.mcp.call import STAMP, Call, caller

        name = params.get("name")
        arguments = params.get("arguments")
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
    agreed = asked if asked in VERSIONS else VERSIONS[-1]
    return {"protocolVersion": agreed, "serverInfo": SERVER, **ABOUT}


def _is_stateless(params: Json) -> bool:
    asked = text(params, "_meta", VERSION_KEY)
    if asked not in ("", *VERSIONS, STATELESS):
        fault = rpc.Fault(UNSUPPORTED_VERSION, "That protocol version is not supported.")
        fault.error["data"] = {"supported": [*VERSIONS, STATELESS], "requested": asked[:80]}
        raise fault
    return asked == STATELESS


def _result(value: Json) -> Json:
    # Lone surrogates are replaced, since one makes a strict client drop the whole reply.
    written = json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
    return {
        "content": [{"type": "text", "text": written}],
        "structuredContent": json.loads(written),
        "isError": "error" in value or value.get("status") == "rejected",
    }
