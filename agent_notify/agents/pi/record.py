"""Pi's session file."""

from collections.abc import Iterator

from agent_notify.agents import records
from agent_notify.agents.records import PROMPT, Entry
from agent_notify.core.session import Session
from agent_notify.fields import items, pick, text


def entries(session: Session) -> Iterator[Entry]:
    home = records.folder(session, "PI_CODING_AGENT_DIR", ".pi/agent")
    for line in records.lines(home, "sessions/*/*_{}.jsonl", session.id, words=(b'"role"',)):
        message = pick(line, "message")
        match text(message, "role"):
            case "user":
                yield PROMPT
            case "toolResult":
                yield Entry("result", call=text(message, "toolCallId"))
            case "assistant":
                yield records.message(message, "errorMessage")
                yield from map(_entry, items(message, "content")[::-1])


def _entry(block: object) -> Entry:
    if text(block, "type") == "toolCall":
        return Entry("call", text(block, "name"), text(block, "id"), pick(block, "arguments"))
    return records.message(block, "text")
