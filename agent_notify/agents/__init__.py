"""The agents. Each is a package of modules, loaded only by the process that needs them.

`events` reduces a payload to the fields of a `model.Event`, in the hook. `evidence` reads what
payloads leave out, in the worker. `wiring` describes setup's edits, and what doctor checks.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

NAMES = {"claude": "Claude Code", "codex": "Codex", "opencode": "OpenCode"}
NUDGE = "agent-notify: "  # Begins whatever the inbox says to an agent.

Fields = dict[str, object]


class Malformed(Exception):
    """A payload that cannot be an event. Its message never quotes the payload."""


class Foreign(Malformed):
    """A payload from another program that runs this agent's hooks, as it will for every event."""


def reduce(agent: str, payload: Fields) -> Fields | None:
    """The event in `payload`, or None if it is of no interest. Agent "" is the neutral one."""
    event: Fields | None = adapter(agent).reduce(payload)
    return event and {"agent": agent} | {name: value for name, value in event.items() if value}


def adapter(agent: str) -> ModuleType:
    if agent and agent not in NAMES:
        raise Malformed(f"the agent must be one of {', '.join(NAMES)}, or left out")
    return __import__(f"{__name__}.{agent or 'neutral'}.events", fromlist=["reduce"])


def display_name(agent: str) -> str:
    return NAMES.get(agent, agent)
