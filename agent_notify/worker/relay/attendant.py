"""On a machine that reports: while a wait is open, hears of clicks and watches its pane."""

import asyncio

from agent_notify import terminals
from agent_notify.channels.relay.report import Item
from agent_notify.core.session import session_key
from agent_notify.fields import text
from agent_notify.system.threads import in_thread
from agent_notify.worker.locator import Locator
from agent_notify.worker.relay.outbox import Outbox
from agent_notify.worker.relay.subscription import Subscription
from agent_notify.worker.secrets import Secrets
from agent_notify.worker.tasks import Tasks
from agent_notify.worker.tracker import Tracker

LOOK_EVERY = 2.0


class Attendant:
    def __init__(
        self, outbox: Outbox, tracker: Tracker, locator: Locator, secrets: Secrets, tasks: Tasks
    ) -> None:
        self._outbox, self._tracker, self._locator = outbox, tracker, locator
        self._secrets, self._tasks = secrets, tasks
        self._machine = ""
        self._clicks: Subscription | None = None
        self._looking: asyncio.Task[None] | None = None
        self._looked_at = 0.0

    def tick(self, now: float) -> None:
        desktop = self._outbox.desktop()
        if self._clicks and (not desktop or desktop.machine != self._machine):
            self._clicks.stop()
            self._clicks = None
        if not self._clicks and desktop and self.needs_the_worker():
            self._machine = desktop.machine
            self._clicks = Subscription([desktop], "down", self._secrets.latest, self._tasks.wake)
        while self._clicks and self._clicks.batches:
            batch = self._clicks.batches.popleft()
            if batch.is_after_a_break and self._outbox.waits:  # The server may have lost its cache.
                self._outbox.resend()
            for message in batch.messages:
                if item := self._outbox.waits.get(text(message.content, "go_to")):
                    self._tasks.start(self._go_to(item))
        blocked = (each for each in self._outbox.waits.values() if each.is_blocked)
        shown = [each for each in blocked if each.shown == "now"]
        is_due = abs(now - self._looked_at) >= LOOK_EVERY
        if shown and is_due and (not self._looking or self._looking.done()):
            self._looked_at, self._looking = now, self._tasks.start(self._look_at(shown))

    def needs_the_worker(self) -> bool:
        sessions = (self._tracker.sessions.get(_key(each)) for each in self._outbox.waits.values())
        return any(session and not session.ended for session in sessions)

    async def _go_to(self, item: Item) -> None:
        await in_thread(terminals.go_to, await self._locator.terminal(_key(item)))
        if (session := self._tracker.sessions.get(_key(item))) and session.wait:
            self._tracker.attend(session.key, session.wait.id, "visited")

    async def _look_at(self, items: list[Item]) -> None:
        """The desktop keeps quiet about a pane that is in front, and must learn when it is not."""
        for item in items:
            view = await in_thread(terminals.view, await self._locator.terminal(_key(item)))
            if view.shown != "now" and item.id in self._outbox.waits:
                item.shown = ""
                self._outbox.resend(item)


def _key(item: Item) -> str:
    return session_key(item.agent, item.session)
