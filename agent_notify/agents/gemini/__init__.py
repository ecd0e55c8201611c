"""Gemini CLI."""

from agent_notify.agents.base import Agent

AGENT = Agent("gemini", "Gemini CLI")
