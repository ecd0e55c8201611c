"""Dataclasses as the JSON that is stored, which an earlier or a later release may have written."""

import json
from typing import Any, TypeVar

from agent_notify.core.events import Origin
from agent_notify.core.notices import Notice
from agent_notify.core.session import Request, Session, Wait

T = TypeVar("T")

# Stored names are a released format, so these fields keep their first names there.
_STORED_AS: dict[type, dict[str, str]] = {
    Session: {"login": "desk", "process_start": "born", "retrying_since": "stumbled"},
    Wait: {"hinted": "echoed", "confirmed": "witnessed", "must_tell": "owed"},
    Notice: {"agent_label": "name", "terminal": "place"},
}
_NEVER_STORED = ("cwd", "transcript", "home", "arguments", "wants_title", "is_examined")


def dump(value: object) -> str:
    return json.dumps(value, default=_fields, separators=(",", ":"))


def build(kind: type[T], data: dict[str, Any]) -> T:
    """Make the dataclass, ignoring any field that it does not have."""
    stored_as = _STORED_AS.get(kind, {})
    names = {stored_as.get(name, name): name for name in vars(kind)["__dataclass_fields__"]}
    return kind(**{names[key]: value for key, value in data.items() if key in names})


def build_session(data: dict[str, Any]) -> Session:
    wait = data["wait"] and build(Wait, data["wait"])
    requests = {key: build(Request, request) for key, request in data["requests"].items()}
    for request in requests.values():
        if wait and not request.kind:  # Release 0.1.0 kept these on the wait alone.
            request.id, request.kind, request.text = wait.id, wait.kind, wait.text
    origin = build(Origin, data["origin"])
    return build(Session, data | {"origin": origin, "wait": wait, "requests": requests})


def _fields(value: object) -> dict[str, Any]:
    stored_as = _STORED_AS.get(type(value), {})
    fields = vars(value).items()
    return {stored_as.get(name, name): each for name, each in fields if name not in _NEVER_STORED}
