"""What the user has allowed each agent to use, by running setup."""

from pathlib import Path

from agent_notify import agents
from agent_notify.errors import UserError
from agent_notify.store import manifest

CHANNELS = frozenset({"desktop", "webhook", "push"})
GRANTS = CHANNELS | {"mcp", "inbox", "answer"}


def of(state: Path, agent: str, installed: bool) -> frozenset[str]:
    """`installed` means that the caller is a command that setup wrote."""
    try:
        grants = manifest.load(state).grants
    except UserError:
        return frozenset({"desktop"})
    if not installed and agent not in agents.FIRST_NAMES:
        return GRANTS & {"desktop"}.union(*grants.values())
    if agent and agent in grants:
        return GRANTS.intersection(grants[agent])
    if installed:
        return frozenset()
    return CHANNELS & {"desktop", *grants.get("", ())}  # Its hooks were wired by hand.
