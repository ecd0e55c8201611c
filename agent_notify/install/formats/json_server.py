"""Our entry under `mcpServers` in a JSON file."""

import json
from typing import Any

from agent_notify.agents.edits import SERVER, is_our_server
from agent_notify.install.formats import Keys, Refused, splice

KEY = "mcpServers"


def apply(text: str, content: dict[str, Any] | None, keep: list[Keys]) -> str:
    document = splice.parse(text)
    servers = document.get(KEY, {})
    splice.expect(text, [KEY], servers, dict)
    ours = is_our_server(servers.get(SERVER))
    if content is None:
        return splice.prune(text, [KEY, SERVER], keep) if ours else text
    if ours:
        merged = servers[SERVER] | content
        return text if merged == servers[SERVER] else splice.replace(text, [KEY, SERVER], merged)
    if SERVER in servers:
        raise Refused(f"has another MCP server named {SERVER}. Rename or delete that one.")
    if KEY in document:
        return splice.append(text, [KEY], SERVER, content)
    return splice.append(text, [], KEY, {SERVER: content})


def empty_containers(text: str) -> list[Keys]:
    return splice.empty_containers(text, KEY)


def by_hand(content: dict[str, Any]) -> str:
    return json.dumps({KEY: {SERVER: content}}, indent=2, ensure_ascii=False)
