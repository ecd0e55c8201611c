"""The plugin names the session, as it does in OpenCode."""

from agent_notify.agents.opencode.mcp import caller

__all__ = ["caller"]
