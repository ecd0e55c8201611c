"""A channel that leaves this machine. A service, chosen by the URL's scheme, carries its alerts."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Protocol, TypeVar

from agent_notify.channels import apprise, http, ntfy, webhook
from agent_notify.channels.base import Channel, Claim
from agent_notify.channels.destination import Destination, Unusable, destinations, expand
from agent_notify.channels.expo import push
from agent_notify.channels.http import TIMED_OUT
from agent_notify.core.checks import Check
from agent_notify.core.notices import SHOWING_REQUESTS, Alert, Outcome
from agent_notify.core.settings import Settings
from agent_notify.core.terminal import Terminal
from agent_notify.system.threads import in_thread

T = TypeVar("T")
DEADLINE = 12.0
BUTTONS_CHECKED_WITHIN = 2.0
AT_ONCE = 4  # A kill can leave no more sends than this in doubt on one channel.
MOVED = Outcome("suppressed", "not_configured", "The destination is another service now.")


class Service(Protocol):
    """Its functions block, and raise Unusable only before anything has gone out.

    One whose outcomes have a handle also provides `withdraw(destination, handle)`, which returns
    an outcome too.
    """

    def check(self, destination: Destination) -> str:
        """What kind of destination this is, in a few words. It uses no network."""

    def send(self, destination: Destination, alert: Alert) -> Outcome: ...


# Any other scheme goes to Apprise.
SERVICES: dict[str, Service] = {"http": webhook, "https": webhook, "ntfy": ntfy, "ntfys": ntfy}


class RemoteChannel(Channel):
    def __init__(self, destination: Destination) -> None:
        self.destination = destination
        self.name = destination.name
        self.grant = destination.grant
        self.rules = destination.rules
        self._turns = asyncio.Semaphore(AT_ONCE)

    def for_session(self, secrets: Mapping[str, str]) -> "RemoteChannel":
        channel = copy(self)
        channel.destination = replace(self.destination, env=secrets)
        return channel

    async def ready(self) -> Outcome | None:
        """This also loads what sending needs, so that a delivery is claimed at the last moment."""

        def load() -> None:
            self._service().check(self.destination)
            http.load(self.destination.env)

        try:
            await within_deadline(load)
        except Unusable as error:
            return _failure(error)
        except Exception as error:
            logging.exception("A channel cannot be prepared")
            return Outcome(
                "rejected", "internal_error", f"Preparing raised {type(error).__name__}.", 0
            )
        return None

    async def send(self, alert: Alert, terminal: Terminal, claim: Claim) -> Outcome | None:
        async with self._turns:
            if refusal := await self.ready():
                return refusal
            service = self._service()
            if not claim(alert.token if service is ntfy else ""):
                return None
            try:
                return await within_deadline(lambda: service.send(self.destination, alert))
            except Exception as error:
                return _failure(error)

    async def withdraw(self, handle: str) -> Outcome:
        try:
            withdraw: Callable[..., Outcome] | None = getattr(self._service(), "withdraw", None)
            if not withdraw:
                return MOVED
            return await within_deadline(lambda: withdraw(self.destination, handle))
        except Exception as error:
            return _failure(error)

    async def can_navigate(self, terminal: Terminal) -> bool:
        return False

    def checks(self) -> list[Check]:
        try:
            kind = self._service().check(self.destination)
            if self._service() is webhook and webhook.may_be_ntfy(self.destination):
                detail = "If this is an ntfy topic, your phone will show raw JSON."
                return [Check(self.name, "address", "note", detail, webhook.USE_NTFY)]
            return [Check(self.name, "address", "ok", kind), *self._answer_checks()]
        except Unusable as error:
            return [Check(self.name, "address", "broken", error.cause, error.fix)]

    def has_buttons(self) -> bool:
        with suppress(Unusable):
            return self._service() is ntfy
        return False

    async def fault_of_buttons(self) -> str:
        with suppress(Unusable, TimeoutError):  # Sending meets the same trouble, and reports it.
            asking = in_thread(ntfy.fault_of_buttons, self.destination)
            return await asyncio.wait_for(asking, BUTTONS_CHECKED_WITHIN)
        return ""

    def _answer_checks(self) -> list[Check]:
        is_answering = self.rules.answer != "off"
        if self.has_buttons() and (is_answering or self.rules.detail in SHOWING_REQUESTS):
            return ntfy.answer_checks(self.destination)
        if is_answering:
            fix = f"Run `agent-notify config unset {self.name}.answer`."
            return [Check(self.name, "answer", "note", "Only ntfy has buttons.", fix)]
        return []

    def _service(self) -> Service:
        if self.grant == "push":
            return push
        return SERVICES.get(
            expand(self.destination.url, self.destination.env).partition("://")[0].lower(), apprise
        )


def configured(settings: Settings, state: Path) -> list[RemoteChannel]:
    """Every remote channel in the settings, whether it is granted or not."""
    return [RemoteChannel(destination) for destination in destinations(settings, state)]


async def within_deadline(work: Callable[[], T]) -> T:
    return await asyncio.wait_for(in_thread(work), DEADLINE)


def _failure(error: Exception) -> Outcome:
    if isinstance(error, Unusable):
        return Outcome("rejected", error.reason, f"{error.cause} {error.fix}")
    if isinstance(error, TimeoutError):
        return TIMED_OUT
    logging.error("Sending failed", exc_info=error)
    # The error's own text may hold the URL.
    return Outcome("unknown", "internal_error", f"Sending raised {type(error).__name__}.")
