"""On a machine that reports: while a wait is open, hears from the desktop and watches its pane."""

import asyncio
from dataclasses import dataclass

from agent_notify import terminals
from agent_notify.core.clock import has_passed
from agent_notify.core.notices import NEVER
from agent_notify.core.session import session_key
from agent_notify.fields import pick, text
from agent_notify.relay import pairings, server
from agent_notify.relay.phones import FOR_EVER
from agent_notify.relay.sender import Sender
from agent_notify.relay.subscription import Message, Subscription
from agent_notify.relay.wire import Item
from agent_notify.store.history import History
from agent_notify.system.threads import in_thread
from agent_notify.worker.locator import Locator
from agent_notify.worker.log import Log
from agent_notify.worker.secrets import Secrets
from agent_notify.worker.sessions import blocked_tokens
from agent_notify.worker.tasks import Tasks
from agent_notify.worker.tracker import Tracker

LOOK_EVERY = 2.0
UNPAIRED = "The desktop has unpaired this machine, so its waits are no longer relayed."


@dataclass
class DesktopFollower:
    _history: History
    _sender: Sender
    _tracker: Tracker
    _locator: Locator
    _secrets: Secrets
    _log: Log
    _tasks: Tasks

    def __post_init__(self) -> None:
        self._machine = ""
        self._subscription: Subscription | None = None
        self._looking: asyncio.Task[None] | None = None
        self._looked_at = 0.0

    def tick(self, now: float) -> None:
        desktop = self._sender.desktop()
        if self._subscription and (not desktop or desktop.machine != self._machine):
            self.close()
        is_pushing = any(each.pushed for each in self._sender.waits.values())
        if not self._subscription and desktop and (is_pushing or self.needs_the_worker()):
            self._machine = desktop.machine
            self._subscription = Subscription(
                [desktop], "down", self._secrets.network(), self._tasks.wake
            )
        if self._subscription:
            self._subscription.tick(now, self._secrets.network())
        while self._subscription and self._subscription.batches:
            batch = self._subscription.batches.popleft()
            if batch.is_after_a_break and self._sender.waits:  # The server may have lost its cache.
                self._sender.resend()
            for message in batch.messages:
                self._take(message, now)
        blocked = (each for each in self._sender.waits.values() if each.is_blocked)
        shown = [each for each in blocked if each.shown == "now"]
        is_time = has_passed(LOOK_EVERY, self._looked_at, now)
        if shown and is_time and (not self._looking or self._looking.done()):
            self._looked_at = now
            self._looking = self._tasks.start(self._look_at(shown))

    def needs_the_worker(self) -> bool:
        sessions = (self._tracker.sessions.get(_key(each)) for each in self._sender.waits.values())
        return any(session and not session.ended for session in sessions)

    def close(self) -> None:
        if self._subscription:
            self._subscription.stop()
            self._subscription = None

    def _take(self, message: Message, now: float) -> None:
        content = message.content
        if content.get(server.FAREWELL):
            with pairings.editing(self._history.state) as current:
                if current.desktop == message.pairing:
                    current.desktop = None
                    self._log.problem(UNPAIRED)
            # What was relayed since then has reached nobody.
            still_open = blocked_tokens(self._tracker.sessions.values())
            self._history.queue_banners_again(still_open, now)
        item = self._sender.waits.get(text(content, "go_to"))
        if (
            item
            and not message.is_cached
            and self._sender.is_new_order(text(content, "id"), item.id)
        ):
            self._tasks.start(self._go_to(item))
        for item in list(self._sender.waits.values()):
            seconds = pick(content, "mute", item.id)
            order = f"{text(content, 'id')} {item.id}"
            if isinstance(seconds, int | float) and self._sender.is_new_order(order, item.id):
                self._mute(item, NEVER if seconds == FOR_EVER else message.arrived + seconds, now)

    def _mute(self, item: Item, until: float, now: float) -> None:
        """A request stays open and relayed. Only its push is held back, or taken down."""
        session = self._tracker.sessions.get(_key(item))
        if not (session and session.wait and (notice := self._history.notice(session.wait.token))):
            return
        if not (item.is_blocked or notice.token.startswith(item.id)):
            return  # A later finish has taken its place.
        if until == NEVER and not item.is_blocked:
            self._tracker.mark_seen(session.key, session.wait.id)
            return
        notice.muted_until = until
        self._history.save_notice(notice)
        self._history.look_again_off_the_desktop(notice.token, now)

    async def _go_to(self, item: Item) -> None:
        await in_thread(terminals.go_to, await self._locator.terminal(_key(item)))
        if (session := self._tracker.sessions.get(_key(item))) and session.wait:
            self._tracker.note_arrival(session.key, session.wait.id)

    async def _look_at(self, items: list[Item]) -> None:
        """The desktop keeps quiet about a pane that is in front, and must learn when it is not."""
        for item in items:
            view = await in_thread(terminals.view, await self._locator.terminal(_key(item)))
            if view.shown != "now" and item.id in self._sender.waits:
                item.shown = ""
                self._sender.resend(item)


def _key(item: Item) -> str:
    return session_key(item.agent, item.session)
