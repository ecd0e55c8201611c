"""What an agent is. The hook loads this: keep it lean."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from agent_notify.agents import parts

NUDGE = "agent-notify: "  # This begins whatever the inbox says to an agent.
_NODE = ("node", "mainthread")  # Newer releases of Node name their process for its first thread.
# Agents set these for the commands that they run, and not for their hooks. They tell of an agent
# whose process is not known, as Cursor's editor is not, or which hides its session bus from them.
_MARKS_OF_A_COMMAND = ("CURSOR_AGENT", "GEMINI_CLI", "COPILOT_AGENT_SESSION_ID", "QWEN_CODE")
# These agents' hooks have the variables too, so they say nothing of an event.
_MARKS_OF_ANY_CHILD = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "OPENCODE", "PI_CODING_AGENT")
# Claude Code names its errors so, and Qwen Code has taken the names over.
CAUSES = {
    "authentication_failed": "authentication",
    "billing_error": "usage limit",
    "rate_limit": "rate limit",
    "server_error": "server error",
    "overloaded": "server error",
    "model_not_found": "unknown model",
}
_BY_STATUS = {
    "401": "authentication",
    "403": "authentication",
    "402": "usage limit",
    "429": "rate limit",
}
UUID = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # This is a pattern for `re`.

Fields = dict[str, object]


def mark_of_an_agent() -> str:
    """The name of a variable which says that an agent started this process, if there is one."""
    marks = _MARKS_OF_A_COMMAND + _MARKS_OF_ANY_CHILD
    return next((name for name in marks if os.environ.get(name)), "")


class Malformed(Exception):
    """A payload that cannot be an event. Its message never quotes the payload."""


class Foreign(Malformed):
    """A payload from another program that runs this agent's hooks, as it will for every event."""


class Unloaded:
    """Stands for a module of this package until something in it is first used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> object:
        return getattr(__import__(f"{__package__}.{self._name}", fromlist=[name]), name)


class UnloadedFolder:
    """Stands for an agent's folder, whose modules are each loaded when they are first used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, module: str) -> Unloaded:
        return Unloaded(f"{self._name}.{module}")


class Agent:
    """One row of the table of agents. `parts` says what each part provides."""

    def __init__(
        self,
        name: str,
        label: str,
        *,
        program: str = "",
        package: str = "",
        shares_folder_with: str = "",
        gives_its_pid: bool = False,
        has_inbox: bool = False,
        events: parts.Events,
        install: parts.Installer | None = None,
        evidence: parts.Evidence | None = None,
        daemon: parts.Daemon | None = None,
        record: parts.Record | None = None,
        panel: parts.Panel | None = None,
        caller: Callable[[object, object], Fields] | None = None,
        inbox: parts.InboxReplies | None = None,
        waker: parts.Waker | None = None,
        waiting_hook: parts.WaitingHook | None = None,
        daemon_client: parts.DaemonClient | None = None,
        offers: parts.Offers | None = None,
    ) -> None:
        self.name = name  # Commands and settings use this.
        self.label = label  # People know it by this.
        self.program = program or name  # The names of its processes start with this.
        self.package = package  # This folder holds its scripts, if Node runs it.
        self.shares_folder_with = shares_folder_with  # The files of that program start with this.
        self.gives_its_pid = gives_its_pid  # Its events name its process, so none is searched for.
        self.has_inbox = has_inbox  # It can be told of messages.
        self.is_neutral = install is None
        self.events = events
        self._install = install
        self.evidence = evidence
        self.daemon = daemon
        self.record = record
        self.panel = panel
        self.caller = caller
        self.inbox = inbox
        self.waker = waker
        self.waiting_hook = waiting_hook
        self.daemon_client = daemon_client
        self.offers = offers

    @property
    def install(self) -> parts.Installer:
        if self._install is None:
            raise LookupError("An agent that sends the neutral event is not set up.")
        return self._install

    def is_program(self, name: str) -> bool:
        """Whether this is the name of its process. A version or a suffix may follow."""
        return name.startswith(self.program) and not name.removeprefix(self.program)[:1].isalpha()

    def arguments_if_own(self, process_name: str, arguments: list[str]) -> list[str] | None:
        """The arguments that the agent was given, if this process is the agent."""
        if self.is_program(process_name):
            return arguments
        if not process_name.startswith(_NODE) or "--eval" in arguments[:1]:
            return None
        for index, script in enumerate(arguments):
            if not script.startswith("-"):
                return arguments[index + 1 :] if self._is_own_script(script) else None
        return None

    def _is_own_script(self, script: str) -> bool:
        """The other folders on its path say nothing: a user or a project may have any name."""
        path = script.replace("\\", "/")
        is_in_its_package = bool(self.package) and f"/{self.package}/" in path
        return is_in_its_package or os.path.splitext(os.path.basename(path))[0] == self.program

    def reduce(self, payload: Fields) -> Fields | None:
        """The fields of the event in `payload` that are set, or None if it is of no interest."""
        event = self.events.reduce(payload)
        if not event:
            return None
        event = event | {"run_by_an_agent": any(name in os.environ for name in _MARKS_OF_A_COMMAND)}
        return {"agent": self.name} | {name: value for name, value in event.items() if value}


def cause_of_status(status: str) -> str:
    """Why a turn failed, by the HTTP status of its last call."""
    return "server error" if status.startswith("5") else _BY_STATUS.get(status, "")
