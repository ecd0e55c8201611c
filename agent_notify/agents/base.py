"""What an agent is. The hook loads this: keep it lean."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_notify.agents import parts

NUDGE = "agent-notify: "  # This begins whatever the inbox says to an agent.
DENIED = "The user denied this request."  # The model reads this.
_NODE = ("node", "mainthread")  # Newer releases of Node name their process for its first thread.
# Agents set these for the commands that they run, and not for their hooks. They tell of an agent
# whose process is not known, as Cursor's editor is not, or which hides its session bus from them.
_MARKS_OF_A_COMMAND = ("CURSOR_AGENT", "GEMINI_CLI", "COPILOT_AGENT_SESSION_ID", "QWEN_CODE")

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
    asking: parts.Asking | None
    answers: parts.Answers | None

    def __init__(
        self,
        name: str,
        label: str,
        programs: tuple[str, ...] = (),
        gives_its_pid: bool = False,
        has_inbox: bool = False,
        takes_answers: bool = False,
        is_neutral: bool = False,
    ) -> None:
        self.name = name  # In commands and settings.
        self.label = label  # As people know it.
        self.programs = programs or (name,)  # What the names of its processes start with.
        self.gives_its_pid = gives_its_pid  # Its events name its process, so none is searched for.
        self.has_inbox = has_inbox  # It can be told of messages.
        self.takes_answers = takes_answers  # Its requests can be answered from outside.
        self.is_neutral = is_neutral
        if is_neutral:
            self.evidence = self.daemon = self.mcp = self.inbox = self.wake = None
            self.asking = self.answers = None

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

    def is_program(self, name: str) -> bool:
        """Whether this is the name of its process or script. A version or a suffix may follow."""
        starts = [program for program in self.programs if name.startswith(program)]
        return any(not name.removeprefix(program)[:1].isalpha() for program in starts)

    def arguments_if_own(self, process_name: str, arguments: list[str]) -> list[str] | None:
        """The arguments that the agent was given, if this process is the agent."""
        if self.is_program(process_name):
            return arguments
        if not process_name.startswith(_NODE) or "--eval" in arguments[:1]:
            return None
        for index, script in enumerate(arguments):
            if not script.startswith("-"):
                is_own = any(map(self.is_program, script.replace("\\", "/").split("/")))
                return arguments[index + 1 :] if is_own else None
        return None

    def reduce(self, payload: Fields) -> Fields | None:
        """The fields of the event in `payload` that are set, or None if it is of no interest."""
        event = self.events.reduce(payload)
        if not event:
            return None
        event = event | {"run_by_an_agent": any(name in os.environ for name in _MARKS_OF_A_COMMAND)}
        return {"agent": self.name} | {name: value for name, value in event.items() if value}
