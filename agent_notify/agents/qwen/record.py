"""Qwen Code's transcript."""

from collections.abc import Iterator

from agent_notify.agents import records
from agent_notify.agents.records import PROMPT, Entry
from agent_notify.core.session import Session
from agent_notify.fields import items, pick, text


def entries(session: Session) -> Iterator[Entry]:
    home = records.folder(session, "QWEN_HOME", ".qwen")
    for line in records.lines(home, "projects/*/chats/{}.jsonl", session.id, words=(b'"parts"',)):
        if text(line, "type") == "user":
            yield PROMPT
            continue
        for part in items(line, "message", "parts")[::-1]:
            if call := pick(part, "functionCall"):
                yield Entry("call", text(call, "name"), text(call, "id"), pick(call, "args"))
            elif result := pick(part, "functionResponse"):
                yield Entry("result", call=text(result, "id"))
            elif text(line, "type") == "assistant" and not pick(part, "thought"):
                yield records.message(part, "text")
