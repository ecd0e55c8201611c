"""What every way of showing a banner offers."""

from pathlib import Path
from typing import Protocol

from agent_notify.model import Check, Message, Outcome

ICON = Path(__file__).with_name("icon.png")
READY_WITHIN = 2.0
SHOW_WITHIN = 5.0

NO_DESKTOP = Outcome("rejected", "no_desktop", "There is no desktop session here.")
NO_ANSWER = Outcome(
    "unknown", "no_answer", "The desktop did not confirm the banner. It may still appear."
)


class Backend(Protocol):
    """Calls may overlap. None of them raises, and each has a deadline."""

    @property
    def name(self) -> str: ...

    async def ready(self) -> Outcome | None:
        """None when a send may be tried, else the rejection. Shows nothing."""

    async def show(self, message: Message, clickable: bool) -> Outcome:
        """Post a silent banner, after `ready`. Any later process can withdraw it by its handle."""

    async def withdraw(self, handle: str) -> None:
        """Take the banner down. A handle from another backend is ignored."""

    def showing(self) -> bool:
        """Whether a banner is up whose click needs this process alive."""

    async def can_click(self) -> bool: ...

    async def checks(self) -> list[Check]:
        """What `doctor` says of a backend that is ready."""

    async def close(self) -> None: ...


def submitted(handle: str = "") -> Outcome:
    return Outcome("submitted", "accepted", handle=handle)
