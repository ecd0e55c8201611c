"""Pi."""

from agent_notify.agents.base import Agent

AGENT = Agent("pi", "Pi", gives_its_pid=True)
