"""What every way of showing a banner offers."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from agent_notify.core.checks import Check
from agent_notify.core.notices import Alert, Outcome

READY_WITHIN = 2.0
SHOW_WITHIN = 5.0

NO_DESKTOP = Outcome("rejected", "no_desktop", "There is no desktop session here.")
REFUSED = Outcome("rejected", "refused", "The desktop refused the banner.")
NO_ANSWER = Outcome(
    "unknown", "no_answer", "The desktop did not confirm the banner. It may still appear."
)
NOT_WITHDRAWN = Outcome("unknown", "no_answer", "The desktop did not confirm it.")


class Reaction(NamedTuple):
    """The user clicked a banner, closed it by hand, or pressed one of its buttons.

    Or else every banner was "lost", since the daemon or the bus has gone.
    """

    token: str  # The banner's, or the button's.
    what: Literal["clicked", "closed", "pressed", "lost"]
    activation: str = ""  # With this token from the click, Wayland lets a window be raised.


OnReaction = Callable[[Reaction], None]


class Backend(Protocol):
    """Calls may overlap. None of them raises, and each has a deadline."""

    @property
    def name(self) -> str: ...

    async def ready(self) -> Outcome | None:
        """None when a send may be tried, else the rejection. Shows nothing."""

    async def show(self, alert: Alert, clickable: bool) -> Outcome:
        """Post a silent banner, after `ready`. Any later process can withdraw it by its handle."""

    async def withdraw(self, handle: str) -> bool:
        """Return False if it may still be up. A handle that another backend gave is ignored."""

    async def is_gone(self, handle: str) -> bool:
        """Whether the banner is known to have gone with whatever showed it. Ask after `ready`."""
        return False

    async def checks(self) -> list[Check]:
        """What `doctor` says of a backend that is ready."""

    def handle_for(self, alert: Alert) -> str:
        """The handle that its banner will have, or "" if only showing it can tell."""
        return f"{self.name} {alert.token}"

    async def is_last_resort(self) -> bool:
        """Whether it reports success even when it shows nothing."""
        return False

    def showing(self) -> bool:
        """Whether a banner needs this process alive, to hear of a click or a close."""
        return False

    async def can_click(self) -> bool:
        return False

    async def close(self) -> None:
        return


def submitted(handle: str = "") -> Outcome:
    return Outcome("submitted", "accepted", handle=handle)


def broken(refusal: Outcome) -> Check:
    """A rejection as a line of `doctor`."""
    cause, _, fix = refusal.explanation.partition(". ")
    name = "permission" if refusal.reason == "not_authorised" else "daemon"
    return Check("desktop", name, "broken", f"{cause.removesuffix('.')}.", fix)


def click_command(state: Path) -> list[str]:
    """What the system runs, with a token added, where a click starts a program."""
    return [sys.executable, "-P", "-m", "agent_notify", "click", "--state", str(state)]
