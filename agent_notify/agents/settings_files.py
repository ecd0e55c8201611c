"""Reading an agent's settings, which are JSON and may hold comments."""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from agent_notify.agents.base import Agent
from agent_notify.agents.edits import HOOKS_ON
from agent_notify.core.checks import Check
from agent_notify.fields import pick

_STRING_OR_COMMENT = re.compile(r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"|(//[^\r\n]*|/\*.*?\*/)', re.DOTALL)


@lru_cache(4)
def without_comments(text: str) -> str:
    """The text with each comment blanked, so that everything else stays where it is."""
    pieces = []
    end = 0
    for found in _STRING_OR_COMMENT.finditer(text):
        if found[1]:
            pieces += [text[end : found.start()], re.sub(r"[^\r\n]", " ", found[1])]
            end = found.end()
    return "".join(pieces) + text[end:]


def setting(path: Path, *keys: str) -> Any:
    """The value at `keys`, or None if there is none or the file cannot be read."""
    try:
        return pick(json.loads(without_comments(path.read_text("utf-8-sig"))), *keys)
    except (OSError, ValueError, RecursionError):
        return None


def own_alerts(agent: Agent, detail: str, change: str) -> Check:
    """The note for an agent that alerts by itself too. `change` says how to switch that off."""
    fix = f"If you get two, {change}."
    return Check(agent.label, "own alerts", "note", detail, fix, is_a_tip=True)


def hooks_switch(agent: Agent, files: list[Path], key: str, off: bool = True) -> Check:
    """Whether the first of the files that has this dotted key gives it the value `off`."""
    path = next((each for each in files if setting(each, *key.split(".")) is not None), None)
    if not path or setting(path, *key.split(".")) is not off:
        return Check(agent.label, HOOKS_ON, "ok", f"{key} does not switch them off.")
    return Check(
        agent.label, HOOKS_ON, "broken", "Its hooks are switched off.", f"Delete {key} from {path}."
    )
