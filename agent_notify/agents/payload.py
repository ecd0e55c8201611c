"""Picking small values out of a payload of any shape. The hook loads this: keep it lean."""

import zlib

from agent_notify import leanjson


def pick(value: object, *path: str | int) -> object:
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def text(value: object, *path: str | int) -> str:
    """The string or whole number at `path`, or "". One of over 4096 characters keeps its start."""
    found = pick(value, *path)
    return str(found)[:4096] if type(found) in (str, int) else ""


def items(value: object, *path: str | int) -> list[object]:
    """The list at `path`, or an empty one."""
    found = pick(value, *path)
    return found if isinstance(found, list) else []


def digest(*values: object) -> str:
    """Tells apart the tool calls of one session without keeping what they say."""
    return f"{zlib.crc32(leanjson.dumps(values)):08x}"
