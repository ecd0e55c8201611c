"""Copilot CLI's transcript. A subagent's lines are in it too, with an `agentId`."""

from collections.abc import Iterator

from agent_notify.agents import records
from agent_notify.agents.records import PROMPT, Entry
from agent_notify.core.session import Session
from agent_notify.fields import items, pick, text

_WORDS = (b'.message"', b'"tool.execution_complete"', b'"session.error"')


def entries(session: Session) -> Iterator[Entry]:
    home = records.folder(session, "COPILOT_HOME", ".copilot")
    for line in records.lines(home, "session-state/{}/events.jsonl", session.id, words=_WORDS):
        data = pick(line, "data")
        is_its_own = not text(line, "agentId")
        match text(line, "type"):
            case "user.message" if is_its_own:
                yield PROMPT
            case "session.error" if is_its_own:
                yield records.message(data, "message")
            case "tool.execution_complete":
                yield Entry("result", call=text(data, "toolCallId"))
            case "assistant.message":
                for call in items(data, "toolRequests")[::-1]:
                    name = text(call, "name")
                    arguments = pick(call, "arguments")
                    yield Entry("call", name, text(call, "toolCallId"), arguments)
                if is_its_own:
                    yield records.message(data, "content")
