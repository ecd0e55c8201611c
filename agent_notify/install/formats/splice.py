"""Edits JSON in its own text and style, comments included. `delete` exactly undoes `append`."""

import json
import re
from typing import Any, NamedTuple, NoReturn

from agent_notify.agents.settings_files import without_comments
from agent_notify.install.formats import Keys, Refused
from agent_notify.text import newline_of

_BLANK = " \t\r\n"
_BETWEEN = re.compile(r"[ \t\r\n,:]*")
_DECODER = json.JSONDecoder()


class _Span(NamedTuple):
    start: int  # Of the key, in an object.
    value: int
    end: int


def parse(text: str, allows_comments: bool = True) -> dict[str, Any]:
    """The document, which must be an object. A blank text counts as an empty one."""
    text = without_comments(text) if allows_comments else text
    if not text.strip(_BLANK):
        return {}
    try:
        document: dict[str, Any] = json.loads(
            text, parse_constant=lambda name: _refuse_constant(text, name)
        )
    except json.JSONDecodeError as error:
        forbidden = "trailing commas" if allows_comments else "comments and no trailing commas"
        raise Refused(
            f"is not valid JSON at line {error.lineno} ({error.msg}). "
            f"Correct it: JSON allows no {forbidden}."
        ) from None
    expect(text, [], document, dict)
    return document


def expect(text: str, keys: Keys, value: Any, kind: type) -> None:
    if not isinstance(value, kind):
        line = text.count("\n", 0, _find(text, keys).start) + 1
        name = ".".join(map(str, keys)) or "the whole file"
        shape = "an object, {...}" if kind is dict else "a list, [...]"
        raise Refused(f"has the wrong shape at line {line}. Make {name} {shape}.")


def append(text: str, keys: Keys, key: str | None, value: Any) -> str:
    """Add a last member to the object at `keys` or, with no `key`, to the list."""
    if not without_comments(text).strip(_BLANK):
        if "//" in text.rpartition("\n")[2]:  # The text ends inside a comment.
            text += newline_of(text)
        text += "{}" + newline_of(text)
    container = _find(text, keys)
    label = "" if key is None else json.dumps(key) + ": "
    if members := _members(text, container):
        last = members[-1][1]
        indent = _indent(text, last.start) if _starts_line(text, last.start) else None
        gap = " " if indent is None else newline_of(text) + indent
        # A comment that begins on the last member's line stays with it.
        remark = _comments_in(text, last.end, container.end - 1) if indent is not None else ""
        if remark.lstrip(" \t").startswith(("\r", "\n")):
            remark = ""
        member = label + _dump(text, value, indent)
        rest = text[last.end + len(remark) :]
        return f"{text[: last.end]},{remark}{gap}{member}{rest}"
    at = container.value + 1
    outer = _indent(text, container.value)
    inner = outer + _step(text)
    newline = newline_of(text)
    member = label + _dump(text, value, inner)
    return f"{text[:at]}{newline}{inner}{member}{newline}{outer}{text[at:]}"


def replace(text: str, keys: Keys, value: Any) -> str:
    span = _find(text, keys)
    indent = _indent(text, span.start) if "\n" in text[span.value : span.end] else None
    return text[: span.value] + _dump(text, value, indent) + text[span.end :]


def delete(text: str, keys: Keys) -> str:
    span = _find(text, keys)
    if not keys:
        return text[: span.start] + text[span.end :].removeprefix(newline_of(text))
    container = _find(text, keys[:-1])
    spans = [each for _, each in _members(text, container)]
    if index := spans.index(span):
        before = spans[index - 1].end
        remarks = _comments_between(text, before, span.start, span.end)
        return text[:before] + remarks + text[span.end :]
    if len(spans) > 1:
        after = spans[1].start
        remarks = _comments_between(text, span.end, after, after).lstrip(_BLANK)
        return text[: span.start] + remarks + text[after:]
    if _comments_in(text, container.value + 1, span.start):
        return text[: span.start].rstrip(" \t") + text[span.end :].removeprefix(newline_of(text))
    closing = newline_of(text) + _indent(text, container.value)
    return text[: container.value + 1] + text[span.end :].removeprefix(closing)


def prune(text: str, keys: Keys, keep: list[Keys]) -> str:
    """Delete the member at `keys`, then each container that this empties, up to one in `keep`."""
    text = delete(text, keys)
    if not keys or keys[:-1] in keep:
        return text
    container = _find(text, keys[:-1])
    is_empty = not text[container.value + 1 : container.end - 1].strip(_BLANK)
    return prune(text, keys[:-1], keep) if is_empty else text


def empty_containers(text: str, key: str) -> list[Keys]:
    """The empty containers among the document, its member `key`, and that one's members."""
    document = parse(text)
    if not document:
        return [[]] if without_comments(text).strip(_BLANK) else []
    if not isinstance(members := document.get(key), dict):
        return []
    return [[key, name] for name in members if members[name] == []] if members else [[key]]


def _comments_in(text: str, start: int, end: int) -> str:
    """The text from `start` to the end of the last comment before `end`."""
    blanked = without_comments(text)
    last = next((at for at in reversed(range(start, end)) if text[at] != blanked[at]), None)
    return "" if last is None else text[start : last + 1]


def _comments_between(text: str, start: int, end: int, next_at: int) -> str:
    """What must stay of the gap between two members, when the text goes on at `next_at`."""
    comments = _comments_in(text, start, end)
    comma = without_comments(text).index(",", start, end) - start
    comments = comments[:comma] + comments[comma + 1 :]
    ends_its_line = text[next_at:].lstrip(" \t").startswith(("\r", "\n"))
    if "//" in comments.rpartition("\n")[2] and not ends_its_line:
        return comments + newline_of(text) + _indent(text, next_at)
    return comments


def _find(text: str, keys: Keys) -> _Span:
    text = without_comments(text)
    start = _skip(text, 0)
    span = _Span(start, start, len(text.rstrip(_BLANK)))
    for key in keys:
        span = dict(_members(text, span))[key]  # Of two equal keys the last counts, as in parsers.
    return span


def _members(text: str, container: _Span) -> list[tuple[str | int, _Span]]:
    text = without_comments(text)
    members: list[tuple[str | int, _Span]] = []
    end = container.value + 1
    while (start := _skip(text, end)) < container.end - 1:
        key = len(members)
        value = start
        if text[container.value] == "{":
            key, end = _DECODER.raw_decode(text, start)
            value = _skip(text, end)
        end = _DECODER.raw_decode(text, value)[1]
        members.append((key, _Span(start, value, end)))
    return members


def _skip(text: str, at: int) -> int:
    found = _BETWEEN.match(text, at)
    return found.end() if found else at


def _dump(text: str, value: Any, indent: str | None) -> str:
    """`value` in the style of `text`: over lines that start with `indent`, or else on one."""
    if indent is None:
        return json.dumps(value, ensure_ascii=False)
    lines = json.dumps(value, ensure_ascii=False, indent=_step(text))
    return lines.replace("\n", newline_of(text) + indent)


def _step(text: str) -> str:
    found = re.search(r'\n([ \t]+)"', text)
    return found[1] if found else "  "


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line.removesuffix(line.lstrip(" \t"))


def _starts_line(text: str, at: int) -> bool:
    return text[:at].rstrip(" \t").endswith("\n")


def _refuse_constant(text: str, constant: str) -> NoReturn:
    raise json.JSONDecodeError(f"{constant} is not a number", text, text.find(constant))
