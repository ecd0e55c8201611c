"""Checks the arguments of `send` or of a tool. The MCP server loads this: keep it lean."""

from __future__ import annotations

from agent_notify.text import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TYPES = {"string": (str,), "number": (int, float), "array": (list,)}


def fault(schema: dict[str, Any], arguments: dict[str, Any]) -> str:
    """What is wrong with them, or "". Beside JSON Schema's words, a field may have "maxBytes"."""
    fields = schema["properties"]
    for name, value in arguments.items():
        if name not in fields:
            known = ", ".join(fields) or "none"
            return f"There is no field {clean(name)[:40]!r}. The fields are {known}."
        if problem := _problem(fields[name], value):
            return f"The {name} {problem}."
    missing = [name for name in schema["required"] if name not in arguments]
    return f"The {missing[0]} is required." if missing else ""


def _problem(field: dict[str, Any], value: Any) -> str:
    if type(value) not in _TYPES[field["type"]]:
        return "must be an array" if field["type"] == "array" else f"must be a {field['type']}"
    if field["type"] == "array" and not all(isinstance(item, str) for item in value):
        return "must hold only strings"
    if "enum" in field and value not in field["enum"]:
        return f"must be one of {', '.join(field['enum'])}"
    if "maxBytes" in field and len(value.encode(errors="replace")) > field["maxBytes"]:
        return f"is longer than {field['maxBytes']} bytes. Shorten it"
    return ""
