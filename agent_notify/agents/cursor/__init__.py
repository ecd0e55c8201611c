"""Cursor. This follows its documentation and others' reports, and has never been run."""

from agent_notify.agents.base import Agent

# The editor's processes are left out, since much that is below them is not the agent's doing.
AGENT = Agent("cursor", "Cursor", programs=("cursor-agent",))
