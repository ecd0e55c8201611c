"""Gemini CLI's transcript, in which a message is written again each time that it changes."""

from collections.abc import Iterator

from agent_notify.agents import records
from agent_notify.agents.records import PROMPT, Entry
from agent_notify.core.session import Session
from agent_notify.fields import items, pick, text


def entries(session: Session) -> Iterator[Entry]:
    home = records.folder(session, "GEMINI_CLI_HOME", "")
    pattern = ".gemini/tmp/*/chats/session-*-{}.jsonl"
    for line in records.lines(home, pattern, session.id[:8], words=(b'"type"',)):
        kind = text(line, "type")
        if kind == "user" and not pick(line, "content", 0, "functionResponse"):
            yield PROMPT
        elif kind in ("gemini", "error"):
            for call in items(line, "toolCalls")[::-1]:
                is_open = text(call, "status") not in ("success", "error", "cancelled")
                name = text(call, "name")
                arguments = pick(call, "args")
                yield Entry("call" if is_open else "result", name, text(call, "id"), arguments)
            yield records.message(line, "content")
