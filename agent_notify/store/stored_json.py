"""Dataclasses as the JSON that is stored, which an earlier or a later release may have written."""

import json
from collections.abc import Hashable
from dataclasses import fields, replace
from functools import cache
from types import UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, is_typeddict

from agent_notify.core.events import Origin
from agent_notify.core.notices import Notice
from agent_notify.core.session import Request, Session, Wait
from agent_notify.core.terminal import Terminal

T = TypeVar("T")

# Stored names are a released format, so these fields keep their first names there.
_STORED_AS: dict[type, dict[str, str]] = {
    Session: {"login": "desk", "process_start": "born", "retrying_since": "stumbled"},
    Wait: {
        "hinted": "echoed",
        "confirmed": "witnessed",
        "must_tell": "owed",
        "seen": "dismissed",
        "arrived_at": "visited",
    },
    Request: {"seen": "dismissed"},
    Notice: {"agent_label": "name", "terminal": "place"},
}
_NEVER_STORED = (
    "cwd", "transcript", "home", "arguments", "wants_title", "is_examined", "secrets",
    "search_path", "is_snoozed", "is_disabled",
)  # fmt: skip


def dump(value: object) -> str:
    return json.dumps(value, default=_fields, separators=(",", ":"))


def build(kind: type[T], data: dict[str, Any]) -> T:
    """Make the dataclass, ignoring any field that it lacks. Raises TypeError for a wrong value."""
    known = _stored_fields(cast(Hashable, kind))
    values = {}
    for key, value in data.items():
        if key in known:
            name, types = known[key]
            if not isinstance(value, types):
                raise TypeError(name)
            values[name] = value
    return kind(**values)


def build_session(data: dict[str, Any]) -> Session:
    wait = data["wait"] and build(Wait, data["wait"])
    requests = {key: build(Request, request) for key, request in data["requests"].items()}
    for request in requests.values():
        if wait and not request.kind:  # Release 0.1.0 kept these on the wait alone.
            request.id = wait.id
            request.kind = wait.kind
            request.text = wait.text
    origin = build(Origin, data["origin"])
    return build(Session, data | {"origin": origin, "wait": wait, "requests": requests})


@cache
def _stored_fields(kind: Any) -> dict[str, tuple[str, tuple[type, ...]]]:
    """By its stored name, each field's own name and the types that it may have."""
    stored_as = _STORED_AS.get(kind, {})
    return {
        stored_as.get(each.name, each.name): (each.name, _types(each.type)) for each in fields(kind)
    }


def _types(annotation: Any) -> tuple[type, ...]:
    if get_origin(annotation) in (UnionType, Union):
        return tuple(each for part in get_args(annotation) for each in _types(part))
    if is_typeddict(annotation):
        return (dict,)
    if get_origin(annotation) is Literal:
        return (str,)
    return (int, float) if annotation is float else (get_origin(annotation) or annotation,)


def _fields(value: object) -> dict[str, Any]:
    stored_as = _STORED_AS.get(type(value), {})
    items = vars(_without_a_requests_text(value)).items()
    data = {stored_as.get(name, name): each for name, each in items if name not in _NEVER_STORED}
    if isinstance(value, Terminal):  # An earlier release may still be running, and takes no null.
        data["far_end"] = value.far_end or {}
    return data


def _without_a_requests_text(value: object) -> object:
    if isinstance(value, Notice) and value.is_blocked:
        return replace(value, text="", requests=[each | {"text": ""} for each in value.requests])
    if isinstance(value, Request) or (isinstance(value, Wait) and value.is_blocked):
        return replace(value, text="")
    return value
