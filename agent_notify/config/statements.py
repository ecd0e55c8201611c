"""Splits TOML text into its statements, so that one can be named or changed and the rest kept."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from agent_notify.config.keys import Key, leaves


class Statement(NamedTuple):
    """A header, an assignment, a comment or a blank line."""

    text: str
    line: int
    table: Key  # The header that it is, or stands under.
    is_header: bool
    keys: list[Key]  # What it assigns: more than one in an inline table.


def split(text: str, parse: Callable[[str], dict[str, Any]]) -> Iterator[Statement]:
    """The text must be valid. Parsers keep no positions, so `parse` gets lines until they parse."""
    table: Key = ()
    pending = ""
    for number, line in enumerate(re.findall(r".*\n|.+", text), 1):
        may_end = not pending or re.search(r"[]}]|'''|\"\"\"", line)
        pending += line
        try:
            parsed = parse(pending) if may_end else None
        except ValueError:
            continue
        if parsed is None:
            continue
        start = number - pending.count("\n", 0, -1)
        if is_header := pending.lstrip().startswith("["):
            table = _path(parsed)
            parsed = {}
        keys = [table + key for key, _ in leaves(parsed)]
        if parsed and not keys:  # It assigns an empty inline table.
            keys = [table + _path(parsed)]
        yield Statement(pending, start, table, is_header, keys)
        pending = ""


def _path(parsed: Any) -> Key:
    key: Key = ()
    while parsed and isinstance(parsed, dict):
        name, parsed = next(iter(parsed.items()))
        key += (name,)
    return key
