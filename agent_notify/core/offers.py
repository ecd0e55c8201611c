"""A request that can be answered from outside its terminal, and how it may be shown."""

import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

from agent_notify.text import label

APPROVE, DENY = "approve", "deny"
LEVELS = ("off", DENY, APPROVE)  # How much a channel's buttons may do.
LONGEST = 4000  # A longer request is not shown whole anywhere.
SHORTEST_ROW = 32
MOST_OPTIONS, MOST_BUTTONS = 9, 3
_FILLERS = "\u115f\u1160\u3164\uffa0"  # These are wide letters that look like nothing.


@dataclass
class Offer:
    """What the agent asks, as it said it. Its text is never stored."""

    text: str = field(repr=False)
    options: list[str] = field(default_factory=list, repr=False)  # Only a question has them.
    is_whole: bool = True  # The text is all that an approval would allow.
    denies_all: bool = False  # The agent would take a denial for all of the session's requests.

    def shown(self) -> str:
        if not self.options:
            return visible(self.text)
        numbered = (f"{n}. {label(each, LONGEST)}" for n, each in enumerate(self.options, 1))
        return "\n".join([label(self.text, 4 * LONGEST), *numbered])

    def fits(self, room: int) -> bool:
        """`room` is in characters. Each line takes a row, however short it is."""
        size = sum(max(len(line), SHORTEST_ROW) for line in self.shown().split("\n"))
        return self.is_whole and size <= room and len(self.text) <= LONGEST

    def choices(self, is_seen_whole: bool, is_alone: bool) -> list[str]:
        """`is_alone` says that the session has no other request open."""
        if self.options:
            numbers = [str(number) for number in range(1, len(self.options) + 1)]
            return numbers if is_seen_whole and len(numbers) <= MOST_OPTIONS else []
        is_offered = {APPROVE: is_seen_whole, DENY: is_alone or not self.denies_all}
        return [choice for choice in is_offered if is_offered[choice]]

    def label_of(self, choice: str) -> str:
        return label(self.options[int(choice) - 1], 30) if self.options else choice.capitalize()


class Button(NamedTuple):
    label: str
    token: str  # 32 random hex digits. Its first use spends every token of the request.


def visible(command: str) -> str:
    """The command with every character that could hide or pose as another spelled out."""
    return "".join(map(_visible_character, command))


def _visible_character(character: str) -> str:
    if character == "\n":
        return "⏎\n"
    is_accented = "\u00c0" <= character <= "\u017e" and character.isalpha()
    is_wide_letter = (
        unicodedata.category(character) == "Lo"
        and unicodedata.east_asian_width(character) == "W"
        and character not in _FILLERS
    )
    if " " <= character <= "~" or is_accented or is_wide_letter:
        return character
    return f"‹U+{ord(character):04X}›"
