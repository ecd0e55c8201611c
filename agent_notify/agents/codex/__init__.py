"""Codex."""

from agent_notify.agents.base import Agent

AGENT = Agent("codex", "Codex", has_inbox=True, takes_answers=True)
REPORTS_FAILURES = (0, 164, 0)  # The first release with a hook for a failed call to the model.
