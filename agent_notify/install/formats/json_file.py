"""A JSON file that is all ours. One member has a checksum, which tells it from an edited copy."""

import json
from typing import Any

from agent_notify.install.formats import Keys, Refused, splice
from agent_notify.install.formats.whole_file import NOT_OURS, seal

KEY = "comment"


def apply(text: str, content: dict[str, Any] | None, keep: list[Keys]) -> str:
    present = splice.parse(text)
    found_seal = present.pop(KEY, None)
    if text and found_seal != seal(json.dumps(present)):
        raise Refused(NOT_OURS)
    if not content:
        return ""
    return text if present == content else by_hand(content)


def empty_containers(text: str) -> list[Keys]:
    return []


def by_hand(content: dict[str, Any]) -> str:
    return json.dumps({KEY: seal(json.dumps(content)), **content}, indent=2) + "\n"
