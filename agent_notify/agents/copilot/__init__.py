"""GitHub Copilot CLI."""

from agent_notify.agents.base import Agent

AGENT = Agent("copilot", "Copilot CLI")
