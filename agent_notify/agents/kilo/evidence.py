"""Kilo has OpenCode's `run` command, and so takes its evidence."""

from agent_notify.agents.opencode.evidence import is_in_doubt, observe, refine

__all__ = ["is_in_doubt", "observe", "refine"]
