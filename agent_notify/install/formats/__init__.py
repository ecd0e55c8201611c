"""One module for each kind of section that setup writes. None touches text that is not ours."""

from typing import Any, Protocol

Keys = list[str | int]


class Format(Protocol):
    def apply(self, text: str, content: Any, keep: list[Keys]) -> str:
        """The text in which `content` is all of ours in this section. Raises Refused.

        `keep` lists the containers that the user had left empty, which must outlast our entries.
        """

    def empty_containers(self, text: str) -> list[Keys]: ...

    def by_hand(self, content: Any) -> str:
        """What someone who must make the edit themselves is to add."""


class Refused(Exception):
    """Why this text must not be changed, and the fix. The message follows the file's name."""
