"""Kilo, a fork of OpenCode V1. It takes the same plugin."""

from agent_notify.agents.base import Agent

AGENT = Agent("kilo", "Kilo", takes_answers=True)
