"""The agents. Each is a package of modules, loaded only by the process that needs them.

`events` reduces a payload to the fields of a `model.Event`, in the hook. `evidence` reads what
payloads leave out, in the worker. `wiring` describes setup's edits, and what doctor checks.
"""

NAMES = {"claude": "Claude Code", "codex": "Codex", "opencode": "OpenCode"}
NUDGE = "agent-notify: "  # Begins whatever the inbox says to an agent.

Fields = dict[str, object]


class Malformed(Exception):
    """A payload that cannot be an event. Its message never quotes the payload."""


def reduce(agent: str, payload: Fields) -> Fields | None:
    """The event in `payload`, or None if it is of no interest. Agent "" is the neutral one."""
    if agent and agent not in NAMES:
        raise Malformed(f"the agent must be one of {', '.join(NAMES)}, or left out")
    module = __import__(f"{__name__}.{agent or 'neutral'}.events", fromlist=["reduce"])
    event: Fields | None = module.reduce(payload)
    return event and {"agent": agent} | {name: value for name, value in event.items() if value}


def display_name(agent: str) -> str:
    return NAMES.get(agent, agent)
