"""Shows a banner, or writes to the terminal where a banner certainly cannot be had."""

import asyncio
import sys

from agent_notify import terminals
from agent_notify.channels.base import Channel, Claim
from agent_notify.channels.desktop import escapes, sound
from agent_notify.channels.desktop.backend import NO_DESKTOP, NOT_WITHDRAWN, broken
from agent_notify.channels.desktop.banners import Banners
from agent_notify.core.checks import Check
from agent_notify.core.events import KINDS
from agent_notify.core.notices import WITHDRAWN, Alert, Outcome, Showing
from agent_notify.core.offers import APPROVE
from agent_notify.core.policy import ChannelRules
from agent_notify.core.settings import Desktop
from agent_notify.core.terminal import Terminal
from agent_notify.system import presence
from agent_notify.system.threads import in_thread

ABSENT = ("no_desktop", "no_bus", "no_daemon")  # These refusals mean that there is no desktop.
ROOM = 160 if sys.platform == "linux" else 80  # A banner shows at least this much of a request.
DETACHED = Outcome(
    "rejected",
    "no_terminal",
    "No terminal is attached to this session, or it takes no output. A wait is told once one does.",
    retry_after=1.0,
)


class DesktopChannel(Channel):
    name = grant = "desktop"

    def __init__(self, settings: Desktop, banners: Banners) -> None:
        self._settings = settings
        self._banners = banners
        self.rules = ChannelRules(
            settings.kinds,
            settings.detail,
            remind_after=settings.remind_after,
            answer=APPROVE,
            room=ROOM,
        )

    async def ready(self) -> Outcome | None:
        return await self._banners.ready()

    async def send(self, alert: Alert, terminal: Terminal, claim: Claim) -> Outcome | None:
        uses_terminal = terminal.tty and self._settings.terminal != "off"
        outlets = await in_thread(terminals.outlets, terminal) if uses_terminal else []
        is_terminal_first = await self._is_terminal_first(outlets)
        if is_terminal_first:
            outcome = await self._write_escape(alert, outlets, claim)
            if not outlets[0].over_ssh:
                self._play_sound(alert, outcome, terminal)
            if not outcome or outcome.status != "rejected":
                return outcome
        outcome = await self._banners.show(alert, claim)
        self._play_sound(alert, outcome, terminal)
        if not outcome or outcome.status != "rejected":
            return outcome
        if outcome.reason == "unresponsive" and alert.kind in KINDS:
            return outcome  # A wait can still be shown when a slow daemon answers.
        if outlets and not is_terminal_first:
            fallback = await self._write_escape(alert, outlets, claim)
            if fallback and fallback.status != "rejected" and outcome.reason not in ABSENT:
                return fallback._replace(explanation=outcome.explanation)  # A refusal must be seen.
            if not fallback or fallback.status != "rejected":
                return fallback
        is_terminal_only = outcome is NO_DESKTOP or (outcome.reason in ABSENT and terminal.over_ssh)
        if uses_terminal and is_terminal_only and await in_thread(terminals.is_open, terminal):
            return DETACHED
        return outcome

    async def withdraw(self, handle: str) -> Outcome:
        return WITHDRAWN if await self._banners.backend.withdraw(handle) else NOT_WITHDRAWN

    async def is_showing(self, handle: str) -> Showing:
        if refusal := await self._banners.ready():
            return "no_answer" if refusal.retry_after is not None else "there"
        return "gone" if await self._banners.backend.is_gone(handle) else "there"

    async def can_navigate(self, terminal: Terminal) -> bool:
        def is_in_reach() -> bool:
            return terminals.reachable(terminal) and not terminals.over_ssh(terminal)

        if not await in_thread(is_in_reach) or await self.ready():
            return False
        return await self._banners.backend.can_click()

    def has_buttons(self) -> bool:
        # On macOS all banners share one set of buttons, so a press could reach another session.
        return sys.platform != "darwin"

    def checks(self) -> list[Check]:
        return [*asyncio.run(self._checks()), *sound.checks(self._settings)]

    async def _checks(self) -> list[Check]:
        backend = self._banners.backend
        try:
            refusal = await backend.ready()
            if refusal is NO_DESKTOP:
                detail = "There is no desktop here, so alerts use the terminal."
                return [Check("desktop", "backend", "note", detail)]
            found = Check("desktop", "backend", "ok", backend.name)
            return [found, broken(refusal)] if refusal else [found, *await backend.checks()]
        finally:
            await backend.close()

    async def _is_terminal_first(self, outlets: list[Terminal]) -> bool:
        """A terminal's own banner is also better than one that nobody can vouch for."""
        if not outlets:
            return False
        if outlets[0].over_ssh:
            return True
        if not await self._banners.backend.is_last_resort():
            return False
        return escapes.shows_banners(outlets, self._settings.terminal)

    async def _write_escape(
        self, alert: Alert, outlets: list[Terminal], claim: Claim
    ) -> Outcome | None:
        if not claim(""):
            return None
        return await in_thread(escapes.deliver, outlets, alert, self._settings.terminal)

    def _play_sound(self, alert: Alert, outcome: Outcome | None, terminal: Terminal) -> None:
        is_shown = outcome is not None and outcome.status == "submitted"
        if is_shown and self._settings.sound and not alert.is_silent:
            self._banners.play(self._sound(alert.kind, terminal))

    async def _sound(self, kind: str, terminal: Terminal) -> None:
        if not (await in_thread(presence.probe, terminal.env)).do_not_disturb:
            await sound.play(self._settings, kind)
