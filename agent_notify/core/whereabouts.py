"""Where a session runs, and what it is called. The fold only reads this."""

from dataclasses import dataclass, field

from agent_notify.core.events import Origin
from agent_notify.text import dotted


@dataclass(kw_only=True)
class Whereabouts:
    host: str = ""  # The name of the machine, if it is not this one.
    host_id: str = ""  # See `Origin.host_id`.
    unreachable: bool = False  # Its machine has not been heard for too long.
    is_pushed: bool = False  # Its machine sends its wait to a phone.
    login: str = ""
    variable_names: list[str] = field(default_factory=list)  # Those that its `Origin.secrets` had.
    origin: Origin = field(default_factory=Origin)
    pid: int = 0
    process_start: float = 0.0  # Tells the process from a later one with its id, or is 0.
    installed: bool = False
    headless: bool = False
    neutral: bool = False
    nested: bool = False
    run_by_an_agent: bool = False  # See `Event`. A terminal can inherit that, so it is no proof.
    role: str = ""  # See `Event.role`.
    forked: bool = False
    failures_unreported: bool = False  # In this release or mode, no hook reports a failed turn.
    project: str = ""
    branch: str = ""
    folders: list[str] = field(default_factory=list)  # The names of those it began and works in.
    given_name: str = ""  # From `rename`.
    number: int = 1  # It tells apart live sessions of one agent that would read the same.
    one_shot: bool = False
    wrapped: str = ""  # See `Event.wrapped`.
    title: str = ""
    in_quiet_folder: bool = False
    # The rest is never stored.
    cwd: str = ""
    transcript: str = ""
    home: str = ""
    arguments: list[str] | None = None  # The agent's command-line arguments, if they are known.
    wants_title: bool = False
    # Only `sessions.live` works these two out: a snooze covers its wait, or `enabled` is false.
    is_snoozed: bool = False
    is_disabled: bool = False
    is_examined: bool = False  # This worker has looked for its process.

    @property
    def unnumbered_name(self) -> str:
        name = self.given_name or dotted(self.project, self.branch)
        return ": ".join(filter(None, [self.host, name]))

    @property
    def name(self) -> str:
        """What people read on its banners and in `status`."""
        if self.number == 1:
            return self.unnumbered_name
        return f"{self.unnumbered_name} #{self.number}".lstrip()

    @property
    def helper_role(self) -> str:
        """Why the session works for another agent and not for a person, if it does."""
        is_nested = self.nested or (self.run_by_an_agent and self.headless)
        return "nested" if is_nested else self.role
