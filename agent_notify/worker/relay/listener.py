"""On a desktop: listens to its machines, and decides which of their reports still hold."""

from collections.abc import Callable

from agent_notify.channels.relay import report
from agent_notify.channels.relay.report import Report
from agent_notify.core.events import KINDS
from agent_notify.store import relay_state
from agent_notify.store.history import DAY, History
from agent_notify.store.pairings import Pairing
from agent_notify.store.relay_state import Heard, Source
from agent_notify.worker.log import Log
from agent_notify.worker.relay.mirror import Mirror
from agent_notify.worker.relay.paired import Paired
from agent_notify.worker.relay.subscription import Batch, Message, Subscription
from agent_notify.worker.secrets import Secrets
from agent_notify.worker.tasks import Tasks

ASLEEP_AFTER = 30.0  # After a longer gap between steps, no connection can be trusted.
# A machine with an open wait reports again within this time of the server's return.
REPORTS_AGAIN_WITHIN = 60.0
OLDEST_REPORT = DAY  # A source is remembered for longer, so that none can be replayed.
LOW_QUOTA = "The relay's quota is nearly spent: finishes are not relayed until 00:00 UTC"


class Listener:
    def __init__(
        self,
        history: History,
        paired: Paired,
        mirror: Mirror,
        secrets: Secrets,
        log: Log,
        tasks: Tasks,
        login: str,
    ) -> None:
        self._history, self._paired, self._mirror = history, paired, mirror
        self._secrets, self._log, self._tasks, self._login = secrets, log, tasks, login
        self._machines: dict[str, Pairing] = {}
        self._listed: list[Pairing] = []
        self._subscriptions: dict[str, Subscription] = {}  # By topic.
        self._heard = Heard()
        self._last_tick = self._next_lapse = 0.0

    def tick(self, now: float) -> None:
        pairings = self._paired.now()
        is_ours = pairings.listener == self._login
        listed = pairings.machines if is_ours else []
        if not (listed or self._listed):
            return
        has_slept, self._last_tick = abs(now - self._last_tick) > ASLEEP_AFTER, now
        if has_slept or listed is not self._listed:
            self._subscribe(listed, has_slept)
            if is_ours or not pairings.machines:
                self._drop_sources(lambda source: source.machine not in self._machines)
        # A machine is not blamed for a silence that may be ours.
        is_current = all(each.is_connected for each in self._subscriptions.values())
        for topic, subscription in self._subscriptions.items():
            if subscription.batches:
                count = len(subscription.batches)
                self._take(topic, [subscription.batches.popleft() for _ in range(count)], now)
            elif subscription.problem and not subscription.is_connected:
                self._log.problem_hourly(f"{subscription.problem} No machine is heard meanwhile.")
        if listed and is_current and now >= self._next_lapse:
            self._end_leases(now)

    def needs_the_worker(self) -> bool:
        return bool(self._listed)

    def _subscribe(self, listed: list[Pairing], afresh: bool) -> None:
        if not self._listed:
            self._heard = relay_state.load_heard(self._history.state)
        self._listed, self._machines = listed, {each.machine: each for each in listed}
        topics = {each.up: [p for p in listed if p.up == each.up] for each in listed}
        for topic in [each for each in self._subscriptions if afresh or each not in topics]:
            self._subscriptions.pop(topic).stop()
        for topic, sharing in topics.items():
            if topic in self._subscriptions:
                self._subscriptions[topic].set_pairings(sharing)
                continue
            stored = self._heard.marks.get(topic)
            mark = (stored[0], stored[1]) if stored else None
            proxies, wake = self._secrets.latest, self._tasks.wake
            self._subscriptions[topic] = Subscription(sharing, "up", proxies, wake, mark)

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
        self._heard.marks[topic] = list(batches[-1].mark or ())
        self._next_lapse = 0
        relay_state.save(self._history.state, self._heard)

    def _note(self, message: Message, now: float) -> tuple[Message, Source, Report] | None:
        machine, news = message.pairing.machine, report.read(message.content)
        if not news or machine not in self._machines:
            return None
        skew = news.at - message.arrived
        if now - news.at > OLDEST_REPORT:
            name = message.pairing.name
            self._log.problem_hourly(f"A report from {name} is over a day old. Check its clock.")
            return None
        source = self._heard.sources.setdefault(f"{machine} {news.source}", Source(machine))
        if news.count > source.count:
            source.count, source.open, source.heard = news.count, news.open, message.arrived
            source.lease_ends, source.skew = message.arrived + report.LEASE, skew
            self._heard.machines[machine] = [message.arrived, skew]
        return message, source, news

    def _open_waits(self, message: Message, source: Source, news: Report) -> None:
        pairing, is_newest = message.pairing, news.count == source.count
        has_lapsed = source.lease_ends <= self._last_tick
        for item in news.items:
            at = min(item.at - source.skew, message.arrived)
            if item.kind not in KINDS:
                self._mirror.tell(pairing, item, at)
            elif item.id not in source.open or (item.is_blocked and has_lapsed):
                continue
            elif item.id not in source.sessions or item.id in source.lapsed:
                source.sessions[item.id] = self._mirror.open(pairing, item, at)
                source.lapsed = [each for each in source.lapsed if each != item.id]
                source.blocked += [item.id] if item.is_blocked else []
            elif is_newest and item.is_blocked and not item.shown:
                self._mirror.note_hidden(source.sessions[item.id])
        if news.is_quota_low and is_newest:
            self._mirror.warn(pairing, LOW_QUOTA, occasion=f"quota {message.arrived // DAY}")

    def _close_waits(self, source: Source, waits: list[str]) -> None:
        for wait in waits:
            self._mirror.close(source.sessions.pop(wait), wait)
        source.blocked = [each for each in source.blocked if each in source.sessions]
        source.lapsed = [each for each in source.lapsed if each in source.sessions]

    def _end_leases(self, now: float) -> None:
        leased = [source for source in self._heard.sources.values() if source.blocked]
        for source in [each for each in leased if each.lease_ends <= now]:
            with self._history.transaction():
                for wait in source.blocked:
                    self._mirror.close(source.sessions[wait], wait, is_unreachable=True)
                name = self._machines[source.machine].name
                self._log.problem(f"{name} is no longer heard, so its requests were withdrawn.")
            source.lapsed, source.blocked = [*source.lapsed, *source.blocked], []
            relay_state.save(self._history.state, self._heard)
        self._drop_sources(lambda source: now - source.heard - source.skew > 2 * OLDEST_REPORT)
        ends = [source.lease_ends for source in leased if source.blocked]
        self._next_lapse = min(ends, default=now + report.LEASE)

    def _drop_sources(self, is_over: Callable[[Source], bool]) -> None:
        for name in [name for name, source in self._heard.sources.items() if is_over(source)]:
            source = self._heard.sources.pop(name)
            with self._history.transaction():
                self._close_waits(source, [*source.sessions])
            relay_state.save(self._history.state, self._heard)
