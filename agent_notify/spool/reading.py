"""Reads the spool's records, in this release's format or an earlier one."""

import json
from typing import Any

from agent_notify import __version__

Record = dict[str, Any]
MOST_BYTES = 1 << 20
_TYPES_IN_FORMAT_1 = {
    "start": "session_started",
    "prompt": "prompted",
    "resume": "resumed",
    "call": "tool_started",
    "ask": "request_opened",
    "echo": "request_hinted",
    "answer": "request_closed",
    "settle": "actor_done",
    "stumble": "model_failed",
    "recover": "model_succeeded",
    "finish": "turn_ended",
    "busy": "agent_busy",
    "stop": "interrupted",
    "end": "session_ended",
}


def read(path: str) -> Record:
    """The record, or {} for a file that holds none."""
    try:
        with open(path, "rb") as file:
            record: Record = json.loads(file.read(MOST_BYTES))
        return _from_format_1(record) if record.get("format") == 1 else record
    except (OSError, ValueError, RecursionError, LookupError, TypeError, AttributeError):
        return {}


def is_newer(release: object) -> bool:
    try:
        return _numbers(str(release)) > _numbers(__version__)
    except ValueError:
        return False


def _numbers(release: str) -> list[int]:
    return [int(part) for part in release.split(".")]


def _from_format_1(record: Record) -> Record:
    if event := record.get("event"):
        event["type"] = _TYPES_IN_FORMAT_1[event["type"]]
        event["reason"] = event.get("excuse", "")
    if query := record.get("request"):
        record["query"] = query | {"name": query["question"]}
    return record
