"""On a machine that reports: keeps its desktop told of the waits that are open here."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from agent_notify.core.clock import has_passed, is_due
from agent_notify.core.events import KINDS
from agent_notify.core.notices import Outcome
from agent_notify.relay import memory, server, wire
from agent_notify.relay.memory import Sent
from agent_notify.relay.pairings import CurrentPairings, Pairing
from agent_notify.relay.wire import Item, Report
from agent_notify.store.history import DAY, History
from agent_notify.system.threads import in_thread
from agent_notify.worker.log import Log
from agent_notify.worker.secrets import Secrets
from agent_notify.worker.tasks import Tasks

NAME = "relay"  # A handle is this, the wait's id, and then the handle of any local banner.
JOINED_WITHIN = 0.05  # A wait that replaces another shares its message.
FIRST_PAUSE = 2.0
LONGEST_PAUSE = 30.0
AFTER_THE_QUOTA = 600.0
ASK_QUOTA_EVERY = 600.0
TOO_MANY = Outcome("rejected", "relay_failed", "Too many waits are open for the relay.")
QUOTA_LOW = Outcome(
    "rejected",
    "relay_quota",
    "The relay's quota for today is nearly spent, and the rest is kept for blocked waits.",
)


@dataclass
class Sender:
    _history: History
    _folder: Path
    _pairings: CurrentPairings
    _secrets: Secrets
    _has_a_phone: Callable[[], bool]
    _log: Log
    _tasks: Tasks
    _clock: Callable[[], float]

    def __post_init__(self) -> None:
        self._sent = Sent()
        self.waits: dict[str, Item] = {}  # These are the open ones, by id.
        self._unsent: dict[str, Item] = {}
        self._turn = asyncio.Lock()
        self._due: float | None = None
        self._failure = server.RELAYED
        self._failed_at = 0.0
        self._pause = FIRST_PAUSE

    def desktop(self) -> Pairing | None:
        desktop = self._pairings.read().desktop
        if (desktop.machine if desktop else "") != self._sent.machine:
            self._take_up(desktop)
        return desktop

    async def add(self, item: Item) -> Outcome:
        """Report a wait or a `send`. A wait that cannot go now is reported when it can."""
        if self._is_quota_low() and not item.is_blocked:
            return self._refuse(QUOTA_LOW)
        if item.kind in KINDS:
            if not self._make_room():
                return self._refuse(TOO_MANY)
            self.waits[item.id] = item
        self.resend(item)
        outcome = await self._publish_all()
        if item.id not in self.waits:
            self._unsent.pop(item.id, None)
        return outcome

    def resend(self, *items: Item) -> None:
        """Report these waits again or, with none given, all of them."""
        self._unsent |= {item.id: item for item in items or self.waits.values()}
        self._fall_behind()

    def close(self, wait: str) -> None:
        self._unsent.pop(wait, None)
        if not (item := self.waits.pop(wait, None)):
            return
        if item.is_blocked or not self._is_quota_low():
            self._fall_behind()
        else:
            self._save()  # The next report closes it for free.

    def is_new_order(self, order: str, wait: str) -> bool:
        """Note the id of a click or a muting. It is stored, so no later worker obeys it again."""
        if order in self._sent.clicks:
            return False
        self._sent.clicks[order] = wait
        self._save()
        return True

    def tick(self, now: float) -> float | None:
        if not self.desktop() or self._turn.locked():
            return None
        if self._due is None and self._has_a_lease():
            if not is_due(self._sent.at + wire.RENEW_EVERY, now, wire.RENEW_EVERY):
                return self._sent.at + wire.RENEW_EVERY
            self.resend()
        if self._due is not None and is_due(self._due, now, AFTER_THE_QUOTA):
            self._due = None
            self._tasks.start(self._publish_all())
        return self._due

    def _take_up(self, desktop: Pairing | None) -> None:
        """Go on from where the last worker left off, if that reported to the same desktop."""
        stored = memory.load_sent(self._folder)
        machine = desktop.machine if desktop else ""
        self._sent = stored if stored.machine == machine else Sent(machine)
        kept = map(wire.read_item, self._sent.waits.values() if desktop else ())
        now = self._clock()
        self.waits = {each.id: each for each in kept if each.is_blocked or now - each.at < DAY}
        self._unsent = {}
        self._due = None
        self._drop_forgotten_waits()
        if desktop and (self._sent.is_behind or self._has_a_lease()):
            self.resend()

    def _drop_forgotten_waits(self) -> None:
        """Nothing would ever close a wait that the history has lost."""
        handles = self._history.handles_starting(f"{NAME} ") if self.waits else []
        for wait in self.waits.keys() - {handle.split(" ")[1] for handle in handles}:
            del self.waits[wait]
            self._sent.is_behind = True

    def _has_a_lease(self) -> bool:
        return any(item.is_blocked for item in self.waits.values())

    def _make_room(self) -> bool:
        if len(self.waits) >= wire.MOST_OPEN:
            oldest = next((item for item in self.waits.values() if not item.is_blocked), None)
            self.waits.pop(oldest.id if oldest else "", None)
        return len(self.waits) < wire.MOST_OPEN

    def _fall_behind(self) -> None:
        self._sent.is_behind = True
        self._due = self._due or self._clock() + JOINED_WITHIN
        self._save()

    async def _publish_all(self) -> Outcome:
        async with self._turn:
            # Those that queued behind a failure are not made to sit through one each.
            if self._failure is not server.RELAYED and time.monotonic() - self._failed_at < 1:
                return self._note_failure(self._failure)
            while self._sent.is_behind and (desktop := self.desktop()):
                if (outcome := await self._publish(desktop)) is not server.RELAYED:
                    self._failed_at = time.monotonic()
                    return self._note_failure(outcome)
            self._due = None
            self._failure = server.RELAYED
            self._pause = FIRST_PAUSE
            return server.RELAYED

    async def _publish(self, desktop: Pairing) -> Outcome:
        sent = self._sent
        now = self._clock()
        sent.count = max(sent.count + 1, int(now * 1000))
        self._save()
        news = Report(sent.source, sent.count, now, [*self.waits], [], self._is_quota_low())
        news.has_a_phone = self._has_a_phone()
        others = [item for item in self.waits.values() if item.id not in self._unsent]
        message = wire.write_report(news, [*self._unsent.values(), *others])
        for item in news.items:
            self._unsent.pop(item.id, None)
        outcome = await in_thread(server.publish, desktop, "up", message, self._secrets.network())
        if outcome is not server.RELAYED:
            self._unsent |= {item.id: item for item in news.items if item.id in self.waits}
            return outcome
        sent.at = now
        sent.problem = ""
        sent.is_behind = bool(self._unsent) or news.open != [*self.waits]
        self._count_a_message(desktop, now)
        self._save()
        return outcome

    def _note_failure(self, outcome: Outcome) -> Outcome:
        is_spent = outcome is server.QUOTA_SPENT
        self._failure = outcome
        self._due = self._clock() + (AFTER_THE_QUOTA if is_spent else self._pause)
        self._pause = min(2 * self._pause, LONGEST_PAUSE)
        if not self.waits and self._clock() - self._sent.at > wire.LEASE:
            # The desktop has given up the blocked waits by now, so the worker need not stay.
            self._sent.is_behind = False
            self._due = None
        return self._refuse(outcome)

    def _refuse(self, outcome: Outcome) -> Outcome:
        self._log.problem_once(outcome.explanation, occasion=self._clock() // DAY)
        self._sent.problem = outcome.explanation
        self._save()
        return outcome

    def _is_quota_low(self) -> bool:
        is_todays = self._sent.quota_at // DAY == self._clock() // DAY
        return is_todays and self._sent.quota is not None and self._sent.quota < server.LOW_QUOTA

    def _count_a_message(self, desktop: Pairing, now: float) -> None:
        if self._sent.quota is not None:
            self._set_quota(self._sent.quota - 1)
        if has_passed(ASK_QUOTA_EVERY, self._sent.quota_at, now):  # Others share the quota.
            if now // DAY != self._sent.quota_at // DAY:
                self._sent.quota = None
            self._sent.quota_at = now
            self._tasks.start(self._ask_quota(desktop))

    async def _ask_quota(self, desktop: Pairing) -> None:
        self._set_quota(await in_thread(server.quota, desktop, self._secrets.network()))
        self._save()

    def _set_quota(self, quota: int | None) -> None:
        was_low = self._is_quota_low()
        self._sent.quota = quota
        if self._is_quota_low() and not was_low:
            self._fall_behind()  # The desktop is to tell the user.

    def _save(self) -> None:
        # The text of a request is in no file.
        kept = (replace(item, text="") if item.is_blocked else item for item in self.waits.values())
        self._sent.waits = {item.id: wire.write_item(item) for item in kept}
        clicks = self._sent.clicks.items()
        self._sent.clicks = {click: wait for click, wait in clicks if wait in self.waits}
        memory.save(self._folder, self._sent)
