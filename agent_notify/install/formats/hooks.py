"""The `hooks` object in a JSON file: events, then groups, then handlers. The content is handlers.

An agent may trust a hook by its position, so ours are changed where they stand and new ones
go last.
"""

import json
from collections.abc import Iterator
from typing import Any

from agent_notify.agents.hook_lines import is_ours
from agent_notify.install.formats import Keys, splice

Handlers = dict[str, list[dict[str, Any]]]


def apply(text: str, content: Handlers | None, keep: list[Keys]) -> str:
    wanted = content or {}
    events = splice.parse(text).get("hooks", {})
    splice.expect(text, ["hooks"], events, dict)
    for event in wanted:
        splice.expect(text, ["hooks", event], events.get(event, []), list)
    for event in {**wanted, **events}:
        ours = [(keys, each) for keys, each in _handlers(events, event) if is_ours(each)]
        text = _apply_event(text, event, ours, wanted.get(event, []), keep)
    return text


def empty_containers(text: str) -> list[Keys]:
    return splice.empty_containers(text, "hooks")


def by_hand(content: Handlers) -> str:
    groups = {event: [{"hooks": [each]} for each in content[event]] for event in content}
    return json.dumps({"hooks": groups}, indent=2, ensure_ascii=False)


def moved_others(before: str, after: str) -> bool:
    return _positions_of_others(before) != _positions_of_others(after)


def changed_ours(before: str, after: str) -> bool:
    """Whether a hook of ours that was there, and still is, now reads differently."""
    old = dict(_all_handlers(before))
    new = dict(_all_handlers(after))
    return any(
        is_ours(old[place]) and is_ours(new[place]) and old[place] != new[place]
        for place in old.keys() & new.keys()
    )


def _apply_event(
    text: str, event: str, ours: list[tuple[Keys, Any]], wanted: list[Any], keep: list[Keys]
) -> str:
    for (keys, present), handler in zip(ours, wanted, strict=False):
        if present != handler:
            text = splice.replace(text, keys, handler)
    for handler in wanted[len(ours) :]:
        text = _add_group(text, event, {"hooks": [handler]})
    for keys, _ in reversed(ours[len(wanted) :]):
        group = splice.parse(text)["hooks"][event][keys[2]]
        text = splice.prune(text, keys if len(group["hooks"]) > 1 else keys[:3], keep)
    return text


def _add_group(text: str, event: str, group: dict[str, Any]) -> str:
    document = splice.parse(text)
    if "hooks" not in document:
        return splice.append(text, [], "hooks", {event: [group]})
    if event not in document["hooks"]:
        return splice.append(text, ["hooks"], event, [group])
    return splice.append(text, ["hooks", event], None, group)


def _handlers(events: dict[str, Any], event: str) -> Iterator[tuple[Keys, Any]]:
    groups = events.get(event)
    for position, group in enumerate(groups if isinstance(groups, list) else []):
        match group:
            case {"hooks": list(handlers)}:
                for index, handler in enumerate(handlers):
                    yield ["hooks", event, position, "hooks", index], handler


def _all_handlers(text: str) -> list[tuple[tuple[str | int, ...], Any]]:
    events = splice.parse(text).get("hooks", {})
    return [(tuple(keys), each) for event in events for keys, each in _handlers(events, event)]


def _positions_of_others(text: str) -> list[tuple[str | int, ...]]:
    return [place for place, handler in _all_handlers(text) if not is_ours(handler)]
