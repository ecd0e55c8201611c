"""On a desktop: listens to its machines, and decides which of their reports still hold."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agent_notify.channels.http import TIMED_OUT
from agent_notify.core.events import KINDS, Origin
from agent_notify.relay import limits, memory, server, wire
from agent_notify.relay.memory import Heard, Source
from agent_notify.relay.mirror import Mirror
from agent_notify.relay.pairings import CurrentPairings, Pairing
from agent_notify.relay.subscription import Batch, Message, Subscription
from agent_notify.relay.wire import Item, Report
from agent_notify.store.history import DAY, History
from agent_notify.worker.log import Log
from agent_notify.worker.secrets import Secrets
from agent_notify.worker.tasks import Tasks

# A machine with an open wait reports again within this time of the server's return.
REPORTS_AGAIN_WITHIN = 60.0
CONNECTS_WITHIN = 10.0
OLDEST_REPORT = DAY  # A source is remembered for longer, so that none can be replayed.
LOW_QUOTA = "The relay's quota is nearly spent: finishes are not relayed until 00:00 UTC"
OVER_A_LIMIT = "It reports too much, and not all is shown. See `agent-notify log`"


@dataclass
class Receiver:
    _history: History
    _pairings: CurrentPairings
    _mirror: Mirror
    _secrets: Secrets
    _log: Log
    _tasks: Tasks
    _login: str

    def __post_init__(self) -> None:
        self._machines: dict[str, Pairing] = {}
        self._listed: list[Pairing] = []
        self._subscriptions: dict[str, Subscription] = {}  # The key is the topic.
        self._heard = Heard()
        self._rates = limits.Rates()
        self._last_tick = 0.0
        self._next_lapse = 0.0
        self._has_caught_up = False

    def tick(self, now: float) -> None:
        pairings = self._pairings.read()
        is_ours = pairings.listener == self._login
        listed = pairings.machines if is_ours else []
        # The first step goes on in any case: a machine may have been revoked while no worker ran.
        if self._last_tick and not (listed or self._listed):
            return
        self._last_tick = now
        if listed is not self._listed:
            self._subscribe(listed)
            if is_ours or not pairings.machines:
                self._drop_sources(lambda source: source.machine not in self._machines)
        for subscription in self._subscriptions.values():
            subscription.tick(now, self._secrets.network())
        # A machine is not blamed for a silence that may be ours.
        is_current = all(each.is_connected for each in self._subscriptions.values())
        for topic, subscription in self._subscriptions.items():
            if subscription.batches:
                count = len(subscription.batches)
                self._take(topic, [subscription.batches.popleft() for _ in range(count)], now)
            elif subscription.failure:
                cause = server.refusal(subscription.failure).explanation
                self._log.problem_hourly(f"{cause} No machine is heard meanwhile.")
        if listed and is_current and now >= self._next_lapse:
            self._end_leases(now)

    def needs_the_worker(self) -> bool:
        return bool(self._listed)

    def close(self) -> None:
        for subscription in self._subscriptions.values():
            subscription.stop()

    async def say_if_deaf(self, query: dict[str, Any], origin: Origin) -> dict[str, Any]:
        """Reply to `doctor` with why no machine is heard, if none is."""
        deadline = time.monotonic() + CONNECTS_WITHIN
        while time.monotonic() < deadline:
            if all(each.is_connected or each.failure for each in self._subscriptions.values()):
                break
            await asyncio.sleep(0.05)
        deaf = [each for each in self._subscriptions.values() if not each.is_connected]
        causes = [server.refusal(each.failure or TIMED_OUT).explanation for each in deaf]
        return {"cause": next(iter(causes), "")}

    def _subscribe(self, listed: list[Pairing]) -> None:
        if not self._listed:
            self._heard = memory.load_heard(self._history.state)
        self._listed = listed
        self._machines = {each.machine: each for each in listed}
        topics = {each.up: [p for p in listed if p.up == each.up] for each in listed}
        for topic in [each for each in self._subscriptions if each not in topics]:
            self._subscriptions.pop(topic).stop()
        for topic, sharing in topics.items():
            if topic in self._subscriptions:
                self._subscriptions[topic].set_pairings(sharing)
                continue
            stored = self._heard.marks.get(topic)
            mark = (stored[0], stored[1]) if stored else None
            network = self._secrets.network()
            wake = self._tasks.wake
            self._subscriptions[topic] = Subscription(sharing, "up", network, wake, mark)

    def _take(self, topic: str, batches: list[Batch], now: float) -> None:
        """All that is open is worked out first, so that a wait which is over is never shown."""
        if any(batch.is_cache_lost for batch in batches):
            for source in self._heard.sources.values():
                if self._machines[source.machine].up == topic:
                    source.lease_ends = min(source.lease_ends, now + REPORTS_AGAIN_WITHIN)
        messages = [message for batch in batches for message in batch.messages]
        reports = [noted for message in messages if (noted := self._note(message, now))]
        with self._history.transaction():
            for message, source, news in reports:
                self._open_waits(message, source, news)
            for source in {id(source): source for _, source, _ in reports}.values():
                self._close_waits(source, [*source.sessions.keys() - source.open])
        for machine in {source.machine for _, source, _ in reports}:
            limits.forget_surplus_sources(self._heard, machine, now)
        self._heard.marks[topic] = list(batches[-1].mark or ())
        self._next_lapse = 0
        memory.save(self._history.state, self._heard)

    def _note(self, message: Message, now: float) -> tuple[Message, Source, Report] | None:
        machine = message.pairing.machine
        news = wire.read_report(message.content)
        if not news or machine not in self._machines:
            return None
        skew = news.at - message.arrived
        if now - news.at > OLDEST_REPORT:
            name = message.pairing.name
            self._log.problem_hourly(f"A report from {name} is over a day old. Check its clock.")
            return None
        key = f"{machine} {news.source}"
        if key not in self._heard.sources and news.at <= self._heard.forgotten.get(machine, 0.0):
            return None
        source = self._heard.sources.setdefault(key, Source(machine))
        if news.count > source.count:
            source.count = news.count
            source.open = news.open
            source.heard = message.arrived
            source.lease_ends = message.arrived + wire.LEASE
            source.skew = skew
            self._heard.machines[machine] = [message.arrived, skew]
            others = [each for each in self._heard.with_a_phone if each != machine]
            self._heard.with_a_phone = [*others, machine] if news.has_a_phone else others
        return message, source, news

    def _open_waits(self, message: Message, source: Source, news: Report) -> None:
        pairing = message.pairing
        is_newest = news.count == source.count
        has_lapsed = source.lease_ends <= self._last_tick
        for item in news.items:
            at = min(item.at - source.skew, message.arrived)
            is_over = item.id not in source.open or item.id in source.displaced
            if item.kind not in KINDS:
                if self._admit(message, item):
                    self._mirror.tell(pairing, item, at)
            elif is_over or (item.is_blocked and has_lapsed):
                continue
            elif not item.session:
                self._log.problem_hourly(
                    f"A wait from {pairing.name} was dropped: it has no session."
                )
            elif item.id not in source.sessions or item.id in source.lapsed:
                if item.id not in source.lapsed and not self._admit(message, item):
                    continue
                source.sessions[item.id] = self._mirror.open(pairing, item, at, message.is_missed)
                source.lapsed = [each for each in source.lapsed if each != item.id]
                source.blocked += [item.id] if item.is_blocked else []
            elif is_newest and item.is_blocked and not item.shown:
                self._mirror.note_hidden(source.sessions[item.id])
        if news.is_quota_low and is_newest:
            self._mirror.warn(pairing, LOW_QUOTA, occasion=f"quota {message.arrived // DAY}")

    def _admit(self, message: Message, item: Item) -> bool:
        """Whether its machine's limits allow a new item. A later report may offer a wait again."""
        machine = message.pairing.machine
        if limit := self._rates.exceeded(machine, item, message.arrived):
            self._tell_of_a_limit(message, limit)
            return False
        displaced = limits.waits_to_displace(self._heard, machine) if item.kind in KINDS else []
        if displaced is None:
            self._tell_of_a_limit(message, f"{limits.MOST_OPEN} open waits")
            return False
        for source, wait in displaced:
            if wait not in source.lapsed:  # That is shown again if its machine comes back.
                source.displaced.append(wait)
            self._close_waits(source, [wait])
        self._rates.count(machine, item, message.arrived)
        return True

    def _tell_of_a_limit(self, message: Message, limit: str) -> None:
        pairing = message.pairing
        self._log.problem_hourly(f"{pairing.name} is over its limit of {limit}. Not all is shown.")
        self._mirror.warn(pairing, OVER_A_LIMIT, occasion=f"limit {message.arrived // DAY}")

    def _close_waits(self, source: Source, waits: list[str]) -> None:
        for wait in waits:
            self._mirror.close(source.sessions.pop(wait), wait)
        source.blocked = [each for each in source.blocked if each in source.sessions]
        source.lapsed = [each for each in source.lapsed if each in source.sessions]
        source.displaced = [each for each in source.displaced if each in source.open]

    def _end_leases(self, now: float) -> None:
        if not self._has_caught_up:
            # The last worker may have taken a wait in, and have ended before it could note that.
            held = {key for each in self._heard.sources.values() for key in each.sessions.values()}
            with self._history.transaction():
                self._mirror.close_all_but(held)
            self._has_caught_up = True
        leased = [source for source in self._heard.sources.values() if source.blocked]
        for source in [each for each in leased if each.lease_ends <= now]:
            with self._history.transaction():
                for wait in source.blocked:
                    self._mirror.close(source.sessions[wait], wait, is_unreachable=True)
                name = self._machines[source.machine].name
                self._log.problem(f"{name} is no longer heard, so its requests were withdrawn.")
            source.lapsed = [*source.lapsed, *source.blocked]
            source.blocked = []
            memory.save(self._history.state, self._heard)
        self._drop_sources(lambda source: now - source.heard - source.skew > 2 * OLDEST_REPORT)
        ends = [source.lease_ends for source in leased if source.blocked]
        self._next_lapse = min(ends, default=now + wire.LEASE)

    def _drop_sources(self, is_over: Callable[[Source], bool]) -> None:
        for name in [name for name, source in self._heard.sources.items() if is_over(source)]:
            source = self._heard.sources.pop(name)
            with self._history.transaction():
                self._close_waits(source, [*source.sessions])
            memory.save(self._history.state, self._heard)
