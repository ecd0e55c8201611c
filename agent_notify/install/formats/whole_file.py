"""A file that is all ours. Its last line has a checksum, which tells it from an edited copy."""

import hashlib

from agent_notify.install.formats import Keys, Refused

NOT_OURS = "was edited, or is not ours. Move it away or delete it."
# How a file starts tells how it takes a comment: a skill, a desktop entry, or else JavaScript.
_COMMENTS = {"---": "<!-- {} -->", "[Desktop Entry]": "# {}", "": "// {}"}


def apply(text: str, content: str | None, keep: list[Keys]) -> str:
    present = text.replace("\r\n", "\n")
    body = present.removesuffix("\n").rpartition("\n")[0]
    if text and present != by_hand(body):
        raise Refused(NOT_OURS)
    wanted = by_hand(content) if content else ""
    return text if present == wanted else wanted


def empty_containers(text: str) -> list[Keys]:
    return []


def by_hand(content: str) -> str:
    body = content.removesuffix("\n")
    comment = next(form for start, form in _COMMENTS.items() if body.startswith(start))
    return f"{body}\n{comment.format(seal(body))}\n"


def seal(body: str) -> str:
    return f"Written by agent-notify setup: {hashlib.sha256(body.encode()).hexdigest()[:16]}"
