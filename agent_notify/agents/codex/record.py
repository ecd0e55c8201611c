"""Codex's transcript. A subagent is a thread with a file of its own."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from agent_notify.agents import records
from agent_notify.agents.codex import transcript
from agent_notify.agents.records import PROMPT, Entry
from agent_notify.core.session import Session
from agent_notify.fields import items, pick, text

_WORDS = (b'"response_item"', b'"task_started"', b'"task_complete"')
_COMMAND = re.compile(r"""tools\.exec_command\(\s*\{\s*"?cmd"?\s*:\s*("(?:[^"\\]|\\.)*")\s*[,}]""")


def entries(session: Session) -> Iterator[Entry]:
    home = transcript.home(session)
    thread = records.asker(session) or session.id
    for line in records.lines(home, "sessions/*/*/*/rollout-*-{}.jsonl", thread, words=_WORDS):
        item = pick(line, "payload")
        match text(item, "type"):
            case "task_started":
                yield PROMPT
            case "task_complete":
                yield records.message(item, "error", "message")
            case "message" if text(item, "role") == "assistant":
                yield from (records.message(each, "text") for each in items(item, "content")[::-1])
            case "function_call" | "custom_tool_call":
                yield _call(item)
            case "function_call_output" | "custom_tool_call_output":
                yield Entry("result", call=text(item, "call_id"))


def _call(item: object) -> Entry:
    """The model reaches most tools through a script. One that only runs a command reads as that."""
    tool = text(item, "name")
    call = text(item, "call_id")
    script = records.message(item, "input").text
    with suppress(ValueError):
        if not script:
            return Entry("call", tool, call, json.loads(records.message(item, "arguments").text))
        if script.count("tools.") == 1 and (command := _COMMAND.search(script)):
            return Entry("call", "Bash", call, {"command": json.loads(command[1])})
    return Entry("call", tool, call, {"command": script})
