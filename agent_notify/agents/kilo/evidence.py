"""It is as OpenCode's."""

from agent_notify.agents.opencode.evidence import is_in_doubt, observe, refine

__all__ = ["is_in_doubt", "observe", "refine"]
