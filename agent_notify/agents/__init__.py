"""The agents. Nothing outside this package names one."""

from agent_notify.agents.base import Agent
from agent_notify.agents.table import AGENTS, neutral_agent

_BY_NAME = {agent.name: agent for agent in AGENTS}
NAMES = tuple(_BY_NAME)
# Release 0.1.0 knew only these. Callers that use another name by hand keep a script's grant.
FIRST_NAMES = ("claude", "codex", "opencode")


def named(name: str, is_neutral: bool = False) -> Agent:
    """Any other name is that of an agent which sends the neutral event."""
    if is_neutral or name not in _BY_NAME:
        return neutral_agent(name)
    return _BY_NAME[name]


def label(name: str) -> str:
    return named(name).label


def with_program(process_name: str) -> Agent | None:
    return next((agent for agent in AGENTS if agent.is_program(process_name)), None)
