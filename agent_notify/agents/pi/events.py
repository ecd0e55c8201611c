"""What extension.js pipes to the hook."""

from agent_notify.agents.plugin_events import reduce

__all__ = ["reduce"]
