"""Which session of Qwen Code calls a tool."""

from agent_notify.agents.latest_session import caller

__all__ = ["caller"]
