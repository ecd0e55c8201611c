"""What each module in an agent's package provides. Only `events` and `install` are required."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from agent_notify.agents.base import Fields
from agent_notify.agents.edits import Edit, Install
from agent_notify.core.checks import Check
from agent_notify.core.events import Event
from agent_notify.core.offers import Offer
from agent_notify.core.session import Session

if TYPE_CHECKING:
    from psutil import Process


class Events(Protocol):
    """The hook loads this part: keep it lean."""

    def reduce(self, payload: Fields) -> Fields | None:
        """The fields of an `Event`, or None if the payload is of no interest. Raises Malformed."""


class Installer(Protocol):
    def folder(self) -> Path:
        """Where the agent keeps its user's settings."""

    def edits(self, install: Install) -> list[Edit]:
        """An edit for every section that setup may ever write, so that a narrower one clears it."""

    def installed_command(self, install: Install) -> list[str] | None:
        """The hook as the agent would run it, going by its files as they are now."""

    def checks(self, install: Install, thorough: bool) -> list[Check]:
        """What would silence or double a wired agent's alerts. Only `doctor` is thorough."""


class Evidence(Protocol):
    """What payloads leave out, read in the worker from the agent's own files and processes."""

    def refine(self, session: Session, event: Event) -> list[Event]:
        """What `event` really means."""

    def observe(self, session: Session, now: float) -> list[Event]:
        """What has happened without a hook, while a wait is held or open or a turn is in doubt."""

    def is_in_doubt(self, session: Session) -> bool:
        """Whether the turn could end now without any hook saying so."""


class Daemon(Protocol):
    """For an agent that can run the sessions of several terminals in one process."""

    ADVICE: str  # How to run a session outside the daemon.

    def is_daemon(self, arguments: list[str]) -> bool: ...

    def clients(self, daemon: "Process") -> list["Process"]: ...

    def began_at(self, session: str) -> float | None:
        """When a client began the session with this id, if clients do that as they start."""

    def folders_in(self, arguments: list[str]) -> list[str]:
        """The words among a client's arguments that may name the folder it works in."""


class Mcp(Protocol):
    def caller(self, meta: object, stamp: object) -> Fields:
        """The "session" that makes a tool call, and its "pid" where that says more.

        `meta` is the call's `_meta`, and `stamp` is the argument that a plugin of ours set.
        """


class Nudges(Protocol):
    """What a hook may tell its session of pending messages. Each line is "" if there is none."""

    def at_start(self) -> str: ...

    def at_prompt(self, is_from_user: bool) -> str: ...

    def in_mid_turn(self) -> str: ...

    def file_to_watch(self) -> str: ...

    def on_change(self, path: str) -> str: ...


class InboxHooks(Protocol):
    """For an agent whose hooks tell it of messages. The hook loads this part: keep it lean."""

    def reply(self, payload: Fields, nudges: Nudges, may_wake: bool) -> int:
        """Print what the agent is to read, and return the hook's exit code."""


class Wake(Protocol):
    """For an agent that cannot watch the file which asks an idle session to wake."""

    def wake(self, session: Session, text: str) -> None: ...


class Asking(Protocol):
    """For an agent whose hook can wait for an answer while the dialog is up. Keep it lean."""

    def offer(self, payload: Fields) -> Fields | None:
        """The fields of an `Offer`, or None if this hook must not wait."""

    def decision(self, payload: Fields, choice: str) -> Fields:
        """What the hook prints for that choice."""

    def has_taken(self, session: Session, since: float) -> bool:
        """Whether the agent's own files show that it has taken a hook's decision since then."""


class Answers(Protocol):
    """For an agent that the worker itself can ask and answer. These calls block."""

    def read(self, session: Session, key: str) -> tuple[Offer, str] | None:
        """The request with this key, and the agent's own name for it. None on any surprise."""

    def send(self, session: Session, reference: str, choice: str) -> str:
        """Return "answered", "sent", "too_late" or "failed"."""
