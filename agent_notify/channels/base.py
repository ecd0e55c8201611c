"""What every channel offers, on the desktop or away from it."""

from collections.abc import Callable, Mapping
from typing import Protocol

from agent_notify.core.checks import Check
from agent_notify.core.notices import Alert, Outcome, Showing
from agent_notify.core.policy import ChannelRules
from agent_notify.core.terminal import Terminal

# A channel calls this just before anything may go out, and sends only if it returns True. It
# passes the handle that the alert will have, or "" if that is not known before sending.
Claim = Callable[[str], bool]


class Channel(Protocol):
    """No method raises, and each has a deadline."""

    name: str  # "desktop", "push", "webhook.NAME" or "command.NAME"
    grant: str  # What setup must have granted: "desktop", "push" or "webhook".
    rules: ChannelRules

    def for_session(self, secrets: Mapping[str, str]) -> "Channel":
        """The channel as it is with one session's proxies and ${NAME} variables."""
        return self

    async def ready(self) -> Outcome | None:
        """None if a send may be tried, or else the rejection. Nothing is sent."""

    async def send(self, alert: Alert, terminal: Terminal, claim: Claim) -> Outcome | None:
        """Try once, or return None if the claim fails. "rejected" means that nothing went out."""

    async def withdraw(self, handle: str) -> Outcome:
        """Take back the alert that has this handle. "suppressed" means that it never can be."""

    async def is_showing(self, handle: str) -> Showing:
        """An alert is taken to be there unless it is known to be gone."""
        return "there"

    async def can_navigate(self, terminal: Terminal) -> bool:
        """Whether a click on an alert would lead to that terminal."""

    def is_relaying(self) -> bool:
        """Whether it leads to a paired desktop."""
        return False

    def has_buttons(self) -> bool:
        """Whether an alert's buttons can be of use here. A backend that has none ignores them."""
        return True

    async def fault_of_buttons(self) -> str:
        """Why a press would certainly not be heard, and what to do about it, or else nothing."""
        return ""

    def checks(self) -> list[Check]:
        """What `doctor` says of the channel. Nothing is sent."""
