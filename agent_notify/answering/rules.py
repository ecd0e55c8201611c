"""What a request shows, and who may press what. Nothing here reads a file or a clock.

Approve is offered only beside a text that no request with another effect could have. So each kind
of line starts in its own way, and the agent's text is spelled so that it can start none of them.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from agent_notify.answering.spelling import CONTEXT, DETAIL, as_prose, exactly
from agent_notify.core.offers import APPROVE, DENY, TOO_LONG, Change, Offer, Option
from agent_notify.text import label

LONGEST = 100_000  # No more characters than this are shown of any request.
LONGEST_REASON = 2000
SHORTEST_ROW = 32  # A line takes this much of a banner's room, however short it is.
MOST_OPTIONS = 9
MOST_BUTTONS = 3
NO_ROOM = "It does not fit here."
SAME_LABELS = "Two of its options have the same label."
MANY_OPTIONS = f"It has more than {MOST_OPTIONS} options."
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+\d+(?:,\d+)? @@")


class Place(NamedTuple):
    """Where a request is shown."""

    room: int  # This is how many characters of a request it certainly shows. With 0 it shows none.
    level: str  # This is how much it may do, as one of `offers.LEVELS`.
    has_buttons: bool = True


TERMINAL = Place(LONGEST, APPROVE, has_buttons=False)


class Shown(NamedTuple):
    text: str
    choices: list[str]
    gap: str  # This is why it cannot be approved here, or why its options cannot be chosen.


@dataclass(repr=False)
class Worded:
    """A request as a person would write it. Making one takes a while if the request is long."""

    offer: Offer
    links: Mapping[str, str]  # This is where its paths lead, for those that go through a link.
    text: str = field(init=False)
    brief: str = field(init=False)  # It leaves out the context of a diff that has line numbers.
    reason: str = field(init=False)
    gap: str = field(init=False)

    def __post_init__(self) -> None:
        self.text = "\n".join(_lines(self.offer, self.links, is_brief=False))
        self.brief = "\n".join(_lines(self.offer, self.links, is_brief=True))
        reason = as_prose(self.offer.reason[:LONGEST_REASON].strip())
        self.reason = f"{DETAIL} it says: {reason}" if reason else ""
        self.gap = self.offer.gap or _gap_in(self.offer.options)
        if len(self.text) > LONGEST:
            self.gap = TOO_LONG


def show(worded: Worded, place: Place, is_alone: bool) -> Shown:
    """`is_alone` says that the session has no other request open."""
    offer = worded.offer
    text, is_whole = _fit(worded, place)
    gap = worded.gap or ("" if is_whole else NO_ROOM)
    may_approve = place.level == APPROVE and not gap
    choices = []
    if offer.is_question:
        if may_approve and not (place.has_buttons and len(offer.options) > MOST_BUTTONS):
            choices = [str(number + 1) for number in range(len(offer.options))]
    elif place.level != "off":
        choices = [APPROVE] if may_approve else []
        if is_alone or not offer.denies_all:
            choices.append(DENY)
    return Shown(text, choices, gap)


def in_full(offer: Offer) -> str:
    """Its words, for a request that is only shown."""
    return Worded(offer, {}).text


def label_of(offer: Offer, choice: str) -> str:
    """The words on a button. Options may start alike, so each has its number."""
    if not choice.isdecimal():
        return choice.capitalize()
    return label(f"{choice}. {as_prose(offer.options[int(choice) - 1].label[:100])}", 30)


def absolute(offer: Offer, path: str) -> str:
    return os.path.join(offer.folder or offer.session_folder, path)


def inside(folder: str, path: str) -> str:
    """The rest of `path` after `folder`, or "" if it does not start there."""
    start = os.path.join(folder, "")
    rest = path.removeprefix(start)
    return rest if folder and path.startswith(start) and not os.path.isabs(rest) else ""


def _fit(worded: Worded, place: Place) -> tuple[str, bool]:
    """The text for that place, and whether it is all that matters. The reason may be cut short."""
    if not place.room:
        return "", False
    for text in (worded.text, worded.brief):
        lines = text.split("\n")
        size = (
            sum(max(len(line), SHORTEST_ROW) for line in lines) if place.has_buttons else len(text)
        )
        left = place.room - size
        if left >= SHORTEST_ROW and worded.reason:
            return f"{text}\n{_cut(worded.reason, left)}", True
        if left >= 0:
            return text, True
    if not place.has_buttons:
        return _cut(worded.text, place.room), False
    rows = _cut(worded.brief, place.room).split("\n")
    most = place.room // SHORTEST_ROW
    return "\n".join(rows[:most]) + ("…" if len(rows) > most else ""), False


def _cut(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room - 1]}…"


def _gap_in(options: list[Option]) -> str:
    if len(options) > MOST_OPTIONS:
        return MANY_OPTIONS
    # The agent is told only the label of the option that was chosen.
    return SAME_LABELS if len({option.label for option in options}) < len(options) else ""


def _lines(offer: Offer, links: Mapping[str, str], is_brief: bool) -> Iterator[str]:
    if offer.is_question:
        yield as_prose(offer.question) or "A question"
        yield from (f"{number}. {_option(each)}" for number, each in enumerate(offer.options, 1))
        return
    for change in offer.changes:
        yield from _change(offer, change, is_brief)
    if not offer.changes:
        subject = _path(offer, offer.path) if offer.path else _text(offer.subject)
        tool = _name(offer.tool) if offer.tool else "A request"
        yield f"{tool}: {subject}" if subject else tool
    is_about_files = offer.changes or offer.path  # Their paths already say where they are.
    if offer.folder not in ("", offer.session_folder) and not is_about_files:
        yield f"{DETAIL} in {_word(offer.folder)}"
    for path, target in links.items():
        yield f"{DETAIL} {_path(offer, path)} leads to {_word(target)}"
    for permission in offer.permissions:
        yield f"{DETAIL} allows {_text(permission)}"
    for name, value in offer.arguments.items():
        yield f"{DETAIL} {_name(name)}: {_value(value)}"


def _change(offer: Offer, change: Change, is_brief: bool) -> Iterator[str]:
    yield f"{change.action}: {_path(offer, change.path)}"
    if change.moved_to:
        yield f"{DETAIL} moves it to {_path(offer, change.moved_to)}"
    for line in _without_context(change.diff) if is_brief else change.diff:
        sign = CONTEXT if line[0] == " " else line[0]
        yield sign + _text(line[1:])


def _without_context(diff: tuple[str, ...]) -> Iterator[str]:
    """Each run of changed lines is headed by its place in the old file, where that is known."""
    number: int | None = None
    is_in_a_run = False
    for line in diff:
        if line[0] == "@":
            hunk = _HUNK.fullmatch(line)
            number = int(hunk[1]) if hunk else None
            is_in_a_run = False
        if number is None:
            yield line
            continue
        if line[0] in "+-":
            if not is_in_a_run:
                yield f"@@ line {number}"
            yield line
        is_in_a_run = line[0] in "+-"
        if line[0] in " -":
            number += 1


def _option(option: Option) -> str:
    name = as_prose(option.label)
    if not name or ": " in name:
        name = f'"{name}"'
    return f"{name}: {as_prose(option.description)}" if option.description else name


def _path(offer: Offer, path: str) -> str:
    whole = absolute(offer, path)
    return _word(inside(offer.session_folder, whole) or whole)


def _word(path: str) -> str:
    """A path is quoted where it could be taken for several words of ours."""
    return exactly(path if re.fullmatch(r'[^\s"]*[^\s":]', path) else _json(path))


def _name(name: str) -> str:
    return exactly(name if re.fullmatch(r"\w[\w.-]*", name) else _json(name))


def _value(value: object) -> str:
    """A text is shown bare, unless it could then be taken for JSON."""
    is_bare = isinstance(value, str) and re.match(
        r'(?!true|false|null|NaN|Infinity)[^"{\[\d-]', value
    )
    return _text(str(value) if is_bare else _json(value))


def _text(text: str) -> str:
    """A line break at its end keeps its mark, and makes no empty line."""
    return exactly(text).removesuffix("\n")


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
