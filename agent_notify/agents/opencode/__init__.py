"""OpenCode, V1 and V2."""

from agent_notify.agents.base import Agent

AGENT = Agent("opencode", "OpenCode", has_inbox=True, takes_answers=True)
