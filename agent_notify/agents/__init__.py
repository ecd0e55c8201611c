"""The registry of agents. Each is a package here, and nothing outside this one names it."""

from agent_notify.agents.base import Agent

NAMES = ("claude", "codex", "opencode", "gemini", "copilot", "qwen", "pi", "kilo", "cursor")
# Release 0.1.0 knew only these. Callers that use another name by hand keep a script's grant.
FIRST_NAMES = NAMES[:3]


def named(name: str, is_neutral: bool = False) -> Agent:
    """Any other name is that of an agent which sends the neutral event."""
    if is_neutral or name not in NAMES:
        return Agent(name, label=name, is_neutral=True)
    agent: Agent = __import__(f"{__name__}.{name}", fromlist=["AGENT"]).AGENT
    return agent


def label(name: str) -> str:
    return named(name).label


def with_program(process_name: str) -> Agent | None:
    return next((agent for agent in map(named, NAMES) if agent.is_program(process_name)), None)
