"""The real MCP server, spoken to line by line as an agent would."""

import json
import subprocess

from agent_notify import agents
from agent_notify.store import manifest


def grant(home, *grants):
    """The consent that `setup` records, for all three agents."""
    granted = {agent: ["desktop", *grants] for agent in agents.NAMES}
    manifest.save(home.state, manifest.Manifest(granted, {}))


class Server:
    """As Codex starts it. Each call names `session`, unless it is given other `meta`."""

    def __init__(self, home, session="", agent="codex", env=None, argv=None):
        argv = argv or [home.executable, "mcp", "--agent", agent, "--state", home.state]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = home.spawn(*argv, env=env, cwd=home.project, **pipes)
        self._meta = {"sessionId": session}

    def write(self, message):
        line = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def read(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, method, params=None):
        self.write({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        return self.read()

    def start(self, id, tool, meta=None, **arguments):
        params = {"name": tool, "arguments": arguments, "_meta": meta or self._meta}
        self.write({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})

    def call(self, tool, meta=None, **arguments):
        self.start(1, tool, meta, **arguments)
        result = self.read()["result"]
        value = result["structuredContent"]
        assert [json.loads(block["text"]) for block in result["content"]] == [value]
        assert result["isError"] == ("error" in value or value.get("status") == "rejected")
        return value
