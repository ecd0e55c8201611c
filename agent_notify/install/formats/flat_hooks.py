"""A versioned JSON file whose `hooks` has no groups. The content is a handler for each event."""

import json
from typing import Any

from agent_notify.agents.hook_lines import is_ours
from agent_notify.fields import items
from agent_notify.install.formats import Keys, splice

VERSION: Keys = ["version"]
HAD_NO_VERSION: Keys = ["version", "absent"]  # The user's own hooks were there without one.


def apply(text: str, content: dict[str, dict[str, Any]] | None, keep: list[Keys]) -> str:
    wanted = content or {}
    document = splice.parse(text)
    events = document.get("hooks", {})
    splice.expect(text, ["hooks"], events, dict)
    if wanted and "version" not in document:
        text = splice.append(text, [], "version", 1)
    for event in {**wanted, **events}:
        if event in wanted:
            splice.expect(text, ["hooks", event], events.get(event, []), list)
        text = _apply_event(text, event, wanted.get(event), keep)
    remaining = splice.parse(text)
    is_our_version = _has_ours(document) and "version" in remaining and VERSION not in keep
    # Hooks that the user added after ours may have come to rely on our version.
    is_needed = wanted or (remaining.get("hooks") and HAD_NO_VERSION not in keep)
    if is_our_version and not is_needed:
        return splice.prune(text, VERSION, keep)
    return text


def empty_containers(text: str) -> list[Keys]:
    """A version that was there before our hooks must outlast them too."""
    document = splice.parse(text)
    found = splice.empty_containers(text, "hooks")
    if "version" not in document:
        return [*found, HAD_NO_VERSION] if document.get("hooks") else found
    return found if _has_ours(document) else [*found, VERSION]


def by_hand(content: dict[str, dict[str, Any]]) -> str:
    hooks = {event: [handler] for event, handler in content.items()}
    return json.dumps({"version": 1, "hooks": hooks}, indent=2, ensure_ascii=False)


def _apply_event(text: str, event: str, wanted: dict[str, Any] | None, keep: list[Keys]) -> str:
    document = splice.parse(text)
    handlers = items(document, "hooks", event)
    ours = [index for index, handler in enumerate(handlers) if is_ours(handler)]
    for index in reversed(ours[1:] if wanted else ours):
        text = splice.prune(text, ["hooks", event, index], keep)
    if not wanted or (ours and handlers[ours[0]] == wanted):
        return text
    if ours:
        return splice.replace(text, ["hooks", event, ours[0]], wanted)
    if "hooks" not in document:
        return splice.append(text, [], "hooks", {event: [wanted]})
    if event not in document["hooks"]:
        return splice.append(text, ["hooks"], event, [wanted])
    return splice.append(text, ["hooks", event], None, wanted)


def _has_ours(document: dict[str, Any]) -> bool:
    events = document.get("hooks")
    return isinstance(events, dict) and any(
        is_ours(handler) for event in events for handler in items(events, event)
    )
