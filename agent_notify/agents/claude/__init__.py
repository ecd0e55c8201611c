"""Claude Code."""

from agent_notify.agents.base import Agent

AGENT = Agent("claude", "Claude Code", gives_its_pid=True, has_inbox=True, takes_answers=True)
