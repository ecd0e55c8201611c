"""The registry of agents. Each is a package here, and nothing outside this one names it."""

from agent_notify.agents.base import Agent

NAMES = ("claude", "codex", "opencode")


def named(name: str) -> Agent:
    """Any other name is that of an agent which sends the neutral event."""
    if name not in NAMES:
        return Agent(name, label=name, is_neutral=True)
    agent: Agent = __import__(f"{__name__}.{name}", fromlist=["AGENT"]).AGENT
    return agent


def label(name: str) -> str:
    return named(name).label


def with_program(process_name: str) -> Agent | None:
    return next((agent for agent in map(named, NAMES) if agent.runs_as(process_name)), None)
