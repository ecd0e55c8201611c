"""Qwen Code."""

from agent_notify.agents.base import Agent

AGENT = Agent("qwen", "Qwen Code")
