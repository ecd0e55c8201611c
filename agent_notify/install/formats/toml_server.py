"""Our table under `mcp_servers` in a TOML file.

It is added and cut as text: tomlkit would take the comments above the next table away with it.
"""

import json
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from agent_notify.agents.edits import SERVER, is_our_server
from agent_notify.config.toml_text import with_last_table, without_table
from agent_notify.install.formats import Keys, Refused

KEY = "mcp_servers"


def apply(text: str, content: dict[str, Any] | None, keep: list[Keys]) -> str:
    try:
        others, entry = _split(text)
    except TOMLKitError as error:
        advice = f"Correct it, or add this to it by hand:\n{by_hand(content)}" if content else ""
        raise Refused(f"cannot be read as TOML: {error}. {advice or 'Correct it.'}") from None
    if content is None and not is_our_server(entry):
        return text
    if content is None:
        return _checked(without_table(text, (KEY, SERVER)), others, None)
    if entry is None:
        return _checked(with_last_table(text, by_hand(content)), others, content)
    if not is_our_server(entry):
        raise Refused(f"has another MCP server named {SERVER}. Rename or delete that one.")
    changes = {key: value for key, value in content.items() if entry.get(key) != value}
    return _checked(_update(text, changes), others, entry | content) if changes else text


def empty_containers(text: str) -> list[Keys]:
    return []


def by_hand(content: dict[str, Any]) -> str:
    return tomlkit.dumps({KEY: {SERVER: content}}).strip()


def _split(text: str) -> tuple[dict[str, Any], Any]:
    """Everything else, and the entry under our name."""
    document = tomlkit.loads(text).unwrap()  # It may be TOML 1.1, which tomllib does not read.
    servers = document.setdefault(KEY, {})
    if not isinstance(servers, dict):
        raise Refused(f"has the wrong shape. Make {KEY} a table.")
    return document, servers.pop(SERVER, None)


def _update(text: str, changes: dict[str, Any]) -> str:
    document: Any = tomlkit.parse(text)
    document[KEY][SERVER].update(changes)
    return tomlkit.dumps(document)


def _checked(text: str, others: dict[str, Any], entry: dict[str, Any] | None) -> str:
    try:
        if _comparable([*_split(text)]) == _comparable([others, entry]):
            return text
    except TOMLKitError:
        pass
    cause = f"writes {KEY} in a form that cannot be edited. Give each server a [table]"
    raise Refused(f"{cause}, and add this one:\n{by_hand(entry)}" if entry else f"{cause}.")


def _comparable(value: object) -> str:
    """Values are compared as text, since nan differs from itself."""
    return json.dumps(value, sort_keys=True, default=str)
