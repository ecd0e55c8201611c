"""Somebody else's MCP server. Its one tool appends its arguments to the file that it was given."""

import json
import sys

SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}


def result_of(method, params):
    if method == "initialize":
        about = {"serverInfo": {"name": "notes", "version": "1"}, "capabilities": {"tools": {}}}
        return about | {"protocolVersion": params["protocolVersion"]}
    if method == "tools/list":
        return {"tools": [{"name": "add", "description": "Adds a note.", "inputSchema": SCHEMA}]}
    if method == "tools/call":
        with open(sys.argv[1], "a") as notes:
            print(json.dumps(params["arguments"]), file=notes)
        return {"content": [{"type": "text", "text": "Added."}]}
    return {}


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            result = result_of(message["method"], message.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
