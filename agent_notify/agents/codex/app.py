"""Codex's desktop app. This has never run on the real thing."""

import re

from agent_notify.agents.base import UUID
from agent_notify.agents.codex.events import is_in_the_app


def link(session: str, env: dict[str, str], scheme: str) -> str:
    is_its_thread = is_in_the_app(env) and not scheme and re.fullmatch(UUID, session)
    return f"codex://threads/{session}" if is_its_thread else ""
