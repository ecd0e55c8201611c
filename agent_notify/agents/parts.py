"""What each part of an agent provides. Only `events` and `install` are required."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from psutil import Process

from agent_notify.agents.base import Fields
from agent_notify.agents.edits import Edit, Install
from agent_notify.agents.records import Entry
from agent_notify.core.checks import Check
from agent_notify.core.events import Event
from agent_notify.core.offers import Offer
from agent_notify.core.session import Session


class Events(Protocol):
    """The hook loads this part: keep it lean."""

    def reduce(self, payload: Fields) -> Fields | None:
        """The fields of an `Event`, or None if the payload is of no interest. Raises Malformed."""


class Installer(Protocol):
    def folder(self) -> Path:
        """Where the agent keeps its user's settings."""

    def edits(self, install: Install) -> list[Edit]:
        """An edit for every section that setup may ever write, so that a narrower one clears it.

        The first is for the file that has the hooks, or is the plugin.
        """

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

    def clients(self, daemon: Process) -> list[Process]: ...

    def began_at(self, session: str) -> float | None:
        """When a client began the session with this id, if clients do that as they start."""

    def folders_in(self, arguments: list[str]) -> list[str]:
        """The words among a client's arguments that may name the folder it works in."""


class Record(Protocol):
    """What `peek` reads. It is read only when it is asked for, and nothing of it is kept."""

    def entries(self, session: Session) -> Iterator[Entry]:
        """The newest first. This reads a bounded amount, and may raise anything."""


class Panel(Protocol):
    """For an agent with a panel or an app of its own."""

    def link(self, session: str, env: dict[str, str], scheme: str) -> str:
        """What opens the session there, or "" if it runs elsewhere. `scheme` is its editor's."""


class Nudges(Protocol):
    """What a hook may tell its session of pending messages. Each line is "" if there is none."""

    def at_start(self) -> str: ...

    def at_prompt(self, is_from_user: bool) -> str: ...

    def in_mid_turn(self) -> str: ...

    def file_to_watch(self) -> str: ...

    def on_change(self, path: str) -> str: ...


class InboxReplies(Protocol):
    """For an agent whose hooks tell it of messages. The hook loads this part: keep it lean."""

    def reply(self, payload: Fields, nudges: Nudges, may_wake: bool) -> int:
        """Print what the agent is to read, and return the hook's exit code."""


class Waker(Protocol):
    """For an agent that cannot watch the file which asks an idle session to wake."""

    def wake(self, session: Session, text: str) -> None: ...


class WaitingHook(Protocol):
    """For an agent whose hook can wait for an answer while the dialog is up. Keep it lean."""

    def request(self, payload: Fields) -> Fields | None:
        """What the part `offers` needs of the payload, or None if this hook must not wait."""

    def decision(self, payload: Fields, choice: str, denial: str) -> Fields:
        """What the hook prints for that choice. `denial` is what the model reads after one."""

    def has_taken(self, session: Session, since: float) -> bool:
        """Whether the agent's own files show that it has taken a hook's decision since then."""


class Offers(Protocol):
    """For an agent whose requests can be answered."""

    def offer(self, request: dict[str, Any], session_folder: str) -> Offer:
        """The request in its parts. This may raise anything for a shape that it does not know."""


class Pending(NamedTuple):
    """An open request, as the agent itself gave it."""

    request: dict[str, Any]  # The part `offers` takes this apart.
    session_folder: str
    reference: str  # The agent's own name for it.
    call: str  # The id of the tool call that asks, if it is known.


class DaemonClient(Protocol):
    """For an agent that the worker itself can ask and answer. These calls block."""

    def read(self, session: Session, key: str) -> list[Pending]:
        """The requests with this key. After any surprise there are none."""

    def send(self, session: Session, reference: str, choice: str) -> str:
        """Return "answered", "sent", "too_late" or "failed"."""
