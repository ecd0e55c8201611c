"""A file that is all ours. Its last line has a checksum, which tells it from an edited copy."""

import hashlib

from agent_notify.install.formats import Keys, Refused


def apply(text: str, content: str | None, keep: list[Keys]) -> str:
    present = text.replace("\r\n", "\n")
    body = present.removesuffix("\n").rpartition("\n")[0]
    if text and present != by_hand(body):
        raise Refused("was edited, or is not ours. Move it away or delete it.")
    wanted = by_hand(content) if content else ""
    return text if present == wanted else wanted


def empty_containers(text: str) -> list[Keys]:
    return []


def by_hand(content: str) -> str:
    body = content.removesuffix("\n")
    seal = f"Written by agent-notify setup: {hashlib.sha256(body.encode()).hexdigest()[:16]}"
    # A skill is Markdown that opens with front matter; the plugin is JavaScript.
    return f"{body}\n<!-- {seal} -->\n" if body.startswith("---") else f"{body}\n// {seal}\n"
