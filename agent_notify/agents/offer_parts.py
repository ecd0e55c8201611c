"""Makes the parts of an offer from the shapes that several agents' requests share."""

from collections.abc import Collection, Mapping
from itertools import takewhile
from typing import Any

from agent_notify.core.offers import UNKNOWN_FIELD, Change, Offer, Option

Json = dict[str, Any]


class Unexpected(Exception):
    """The request is not of the shape that its agent is known to send."""


def string(value: object) -> str:
    """The whole of a text that must be there. `fields.text` would cut it short."""
    if not isinstance(value, str):
        raise Unexpected
    return value


def has_unknown_fields(given: Mapping[str, object], known: Collection[str]) -> bool:
    return any(name not in known and value is not None for name, value in given.items())


def add_arguments(offer: Offer, given: Json, used: Collection[str], known: Collection[str]) -> None:
    """Keep the arguments that were not `used` for another part.

    One that is not `known` might change what the others mean, so it leaves a gap.
    """
    rest = {name: value for name, value in given.items() if name not in used}
    for name, value in rest.items():
        is_default = name in known and (value is None or value is False)
        if not is_default:
            offer.arguments[name] = value
    if has_unknown_fields(rest, known):
        offer.gap = UNKNOWN_FIELD


def question(asked: object, options: list[Any], known: Collection[str] = ()) -> Offer:
    """`known` names the fields that an option may have besides its label and description."""
    offer = Offer(is_question=True, question=string(asked))
    for option in options:
        offer.options.append(
            Option(string(option["label"]), string(option.get("description") or ""))
        )
        if has_unknown_fields(option, ("label", "description", *known)):
            offer.gap = UNKNOWN_FIELD
    return offer


def writing(path: object, content: object) -> Change:
    return Change("Write", string(path), _signed("+", _lines(string(content))))


def replacing(path: object, old: object, new: object) -> Change:
    """The lines that both texts start or end with are shown as the context."""
    before = _lines(string(old))
    after = _lines(string(new))
    start = _common_start(before, after)
    before = before[len(start) :]
    after = after[len(start) :]
    end = _common_start(before[::-1], after[::-1])[::-1]
    removed = before[: len(before) - len(end)]
    added = after[: len(after) - len(end)]
    diff = _signed(" ", start) + _signed("-", removed) + _signed("+", added) + _signed(" ", end)
    return Change("Edit", string(path), diff)


def patching(path: object, hunks: str, moved_to: str = "") -> Change:
    """`hunks` is one file's unified diff, from its first "@@" on."""
    diff: list[str] = []
    for line in _lines(hunks):
        if line.startswith("\\") and diff:  # It says that the line above has no line break.
            diff[-1] = diff[-1].removesuffix("\n")
        elif line.startswith("@@"):
            diff.append(line.removesuffix("\n"))
        elif line.startswith((" ", "+", "-")):
            diff.append(line)
        else:
            raise Unexpected
    return Change("Edit", string(path), tuple(diff), moved_to)


def _lines(text: str) -> list[str]:
    """`str.splitlines` would also break at characters that end no line in a file."""
    *whole, last = text.split("\n")
    lines = [f"{line}\n" for line in whole]
    return [*lines, last] if last else lines


def _common_start(these: list[str], those: list[str]) -> list[str]:
    same = takewhile(lambda pair: pair[0] == pair[1], zip(these, those, strict=False))
    return [line for line, _ in same]


def _signed(sign: str, lines: list[str]) -> tuple[str, ...]:
    return tuple(sign + line for line in lines)
