"""Which session of Gemini CLI calls a tool."""

from agent_notify.agents.latest_session import caller

__all__ = ["caller"]
