"""Our table under `mcp_servers` in Codex's config.toml.

It is added and cut as text: tomlkit would take the comments above the next table away with it.
"""

import json
import re
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from agent_notify.agents.edits import SERVER, is_our_server
from agent_notify.wiring.editors import Keys, Refused, newline_of

KEY = "mcp_servers"
# Our table or one inside it, from the blank line above it to its last line that holds a value.
_TABLE = re.compile(
    rf"""(?:\r?\n){{0,2}} ^[ \t]* \[ [ \t]* {KEY} [ \t]* \. [ \t]* ["']? {SERVER} ["']? [ \t]* [.\]]
    [^\r\n]* (?: (?:\r?\n [ \t]* (?:\#[^\r\n]*)?)* \r?\n [ \t]* [^\s\[\#] [^\r\n]* )*""",
    re.MULTILINE | re.VERBOSE,
)


def apply(text: str, content: dict[str, Any] | None, keep: list[Keys]) -> str:
    try:
        others, entry = _split(text)
    except TOMLKitError as error:
        advice = f"Correct it, or add this to it by hand:\n{by_hand(content)}" if content else ""
        raise Refused(f"cannot be read as TOML: {error}. {advice or 'Correct it.'}") from None
    if content is None:
        return _checked(_cut(text), others, None) if is_our_server(entry) else text
    if entry is None:
        return _checked(_add(text, content), others, content)
    if not is_our_server(entry):
        raise Refused(f"has another MCP server named {SERVER}. Rename or delete that one.")
    changes = {key: value for key, value in content.items() if entry.get(key) != value}
    return _checked(_update(text, changes), others, entry | content) if changes else text


def hollows(text: str) -> list[Keys]:
    return []


def by_hand(content: dict[str, Any]) -> str:
    return tomlkit.dumps({KEY: {SERVER: content}}).strip()


def _split(text: str) -> tuple[dict[str, Any], Any]:
    """Everything else, and the entry under our name."""
    document = tomlkit.loads(text).unwrap()  # Codex reads TOML 1.1, which tomllib may not.
    servers = document.setdefault(KEY, {})
    if not isinstance(servers, dict):
        raise Refused(f"has the wrong shape. Make {KEY} a table.")
    return document, servers.pop(SERVER, None)


def _add(text: str, content: dict[str, Any]) -> str:
    newline = newline_of(text)
    table = by_hand(content).replace("\n", newline)
    if not text:
        return table + newline
    body = re.sub(r"\r?\n\Z", "", text)
    return body + newline * 2 + table + text[len(body) :]


def _cut(text: str) -> str:
    rest = _TABLE.sub("", text)
    return rest.removeprefix(newline_of(text)) if text[0] == "[" and _TABLE.match(text) else rest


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
    """As text, since nan differs from itself."""
    return json.dumps(value, sort_keys=True, default=str)
