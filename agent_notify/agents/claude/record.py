"""Claude Code's transcript. A subagent has a file of its own."""

from collections.abc import Iterator

from agent_notify.agents import records
from agent_notify.agents.records import PROMPT, Entry
from agent_notify.core.session import Session
from agent_notify.fields import items, pick, text


def entries(session: Session) -> Iterator[Entry]:
    home = records.folder(session, "CLAUDE_CONFIG_DIR", ".claude")
    actor = records.asker(session)
    pattern = "projects/*/{}/subagents/**/agent-{}.jsonl" if actor else "projects/*/{}.jsonl"
    for line in records.lines(home, pattern, session.id, actor, words=(b'"assistant"', b'"user"')):
        blocks = items(line, "message", "content")[::-1]
        if text(line, "type") == "assistant":
            yield from map(_entry, blocks)
        elif text(line, "type") == "user" and not pick(line, "isMeta"):
            ended = [text(each, "tool_use_id") for each in blocks if text(each, "tool_use_id")]
            yield from [Entry("result", call=call) for call in ended] or [PROMPT]


def _entry(block: object) -> Entry:
    if text(block, "type") == "tool_use":
        return Entry("call", text(block, "name"), text(block, "id"), pick(block, "input"))
    return records.message(block, "text")
