"""What an agent is. The hook loads this: keep it lean."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_notify.agents import parts

NUDGE = "agent-notify: "  # This begins whatever the inbox says to an agent.

Fields = dict[str, object]


class Malformed(Exception):
    """A payload that cannot be an event. Its message never quotes the payload."""


class Foreign(Malformed):
    """A payload from another program that runs this agent's hooks, as it will for every event."""


class Agent:
    """Each part is a module in the agent's package, loaded only by a process that needs it.

    `parts` says what each module provides. Those that may be None are optional.
    """

    events: parts.Events
    install: parts.Installer
    evidence: parts.Evidence | None
    daemon: parts.Daemon | None
    mcp: parts.Mcp | None
    inbox: parts.InboxHooks | None
    wake: parts.Wake | None

    def __init__(
        self, name: str, label: str, gives_its_pid: bool = False, is_neutral: bool = False
    ) -> None:
        self.name = name  # In commands and settings. It is also the name of the agent's program.
        self.label = label  # As people know it.
        self.gives_its_pid = gives_its_pid  # Its events name its process, so none is searched for.
        self.is_neutral = is_neutral
        if is_neutral:
            self.evidence = self.daemon = self.mcp = self.inbox = self.wake = None

    def __getattr__(self, part: str) -> object:
        """Load a part on its first use."""
        if part not in Agent.__annotations__:
            raise AttributeError(part)
        package = "neutral" if self.is_neutral else self.name
        name = f"agent_notify.agents.{package}.{part}"
        try:
            module = __import__(name, fromlist=["*"])
        except ModuleNotFoundError as error:
            if error.name != name:
                raise
            module = None
        setattr(self, part, module)
        return module

    def runs_as(self, process_name: str) -> bool:
        return process_name.startswith(self.name)

    def reduce(self, payload: Fields) -> Fields | None:
        """The fields of the event in `payload` that are set, or None if it is of no interest."""
        event = self.events.reduce(payload)
        if not event:
            return None
        return {"agent": self.name} | {name: value for name, value in event.items() if value}
