"""Claude Code's panel in VS Code and its forks. This has never run on the real thing."""

import re

from agent_notify.agents.base import UUID


def link(session: str, env: dict[str, str], scheme: str) -> str:
    is_in_the_panel = scheme and env.get("CLAUDE_CODE_ENTRYPOINT") == "claude-vscode"
    if is_in_the_panel and re.fullmatch(UUID, session):
        return f"{scheme}://anthropic.claude-code/open?session={session}"
    return ""
