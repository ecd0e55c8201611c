"""Edits TOML text one statement at a time.

Given a whole file, tomlkit drops comments and misplaces keys where tables and dotted keys mix.
"""

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from agent_notify.config.keys import Key
from agent_notify.config.statements import Statement, split
from agent_notify.text import newline_of


def with_value(text: str, key: Key, value: object) -> Iterator[str]:
    """Drafts of `text` with the value set, the neatest first. Not all are valid: check them."""
    end = newline_of(text)
    parts = [
        part
        for part in split(text, tomllib.loads)
        if not (part.is_header and _under(key, part.table))
    ]

    def replacing(old: Statement, new: str) -> str:
        return "".join(new if part is old else part.text for part in parts)

    def adding(table: Key, after: Statement) -> str:
        line = f"{_dotted(key[len(table) :])} = {tomlkit.item(value).as_string()}{end}"
        return replacing(after, _ended(after.text, end) + line)

    assigning = [part for part in parts if part.keys]
    last = {part.table: part for part in parts if part.is_header or part.keys}
    for part in assigning:
        if key in part.keys:
            yield replacing(part, _changed(part, key, value))
    if key[:-1] in last:
        yield adding(key[:-1], last[key[:-1]])
    whole = _ended("".join(part.text for part in parts), end)
    gap = end if whole.strip() and not whole.endswith(end * 2) else ""
    line = f"{_dotted(key[-1:])} = {tomlkit.item(value).as_string()}"
    yield f"{whole}{gap}[{_dotted(key[:-1])}]{end}{line}{end}"
    yield from (adding(table, part) for table, part in last.items() if _under(table, key))
    for part in assigning:
        if _under(part.table, key) and "{" in part.text:
            yield replacing(part, _changed(part, key, value))


def without(text: str, key: Key) -> str:
    """`text` less a value or a table, and less the headers that this leaves empty."""
    parts = list(split(text, tomllib.loads))
    staying = [part for part in parts if any(not _under(key, own) for own in part.keys)]
    going = [part for part in parts if any(_under(key, own) for own in part.keys)]
    emptied = {part.table for part in going} - {part.table for part in staying}
    kept = ""
    for part in parts:
        if part in going:
            kept += _changed(part, key, None) if part in staying else ""
        elif not (part.is_header and part.table in emptied):
            kept += part.text
    return kept


def with_last_table(text: str, table: str) -> str:
    """`text` with the lines of `table` at its end. `without_table` undoes this exactly."""
    newline = newline_of(text)
    table = table.replace("\n", newline)
    if not text:
        return table + newline
    body = text.removesuffix(newline)
    return body + newline * 2 + table + text[len(body) :]


def without_table(text: str, key: Key) -> str:
    """`text`, which may be TOML 1.1, less a table and the blank line above its header."""
    newline = newline_of(text)
    kept: list[str] = []
    between: list[str] = []  # The comments and blank lines since the last statement.
    for part in split(text, lambda lines: tomlkit.loads(lines).unwrap()):
        if not (part.is_header or part.keys):
            between.append(part.text)
            continue
        if not _under(key, part.table):
            kept += [*between, part.text]
        elif part.is_header:
            kept += between[:-1] if between[-1:] == [newline] else between
        between = []
    rest = "".join(kept + between)
    return rest if text.endswith("\n") else rest.removesuffix(newline)


def _changed(part: Statement, key: Key, value: object) -> str:
    """The statement with `key` set, or taken out of its inline table if `value` is None."""
    *tables, name = key[len(part.table) :]
    with suppress(TOMLKitError, TypeError):
        table: Any = (document := tomlkit.parse(part.text))
        for step in tables:
            if step not in table:
                table[step] = tomlkit.inline_table()
            table = table[step]
        if value is None:
            del table[name]
        else:
            table[name] = value
        return document.as_string()
    return part.text


def _under(table: Key, key: Key) -> bool:
    return key[: len(table)] == table


def _dotted(key: Key) -> str:
    return ".".join(tomlkit.key(part).as_string() for part in key)


def _ended(text: str, end: str) -> str:
    return text if not text or text.endswith("\n") else text + end
