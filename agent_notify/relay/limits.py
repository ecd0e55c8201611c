"""On a desktop: how much one machine may have it show and remember."""

from collections import defaultdict, deque

from agent_notify.core.clock import has_passed
from agent_notify.core.events import KINDS
from agent_notify.relay import wire
from agent_notify.relay.memory import Heard, Source
from agent_notify.relay.wire import Item
from agent_notify.store.history import DAY

MOST_OPEN = wire.MOST_OPEN  # This is for all the sources of one machine together.
MOST_A_MINUTE = 100
MOST_A_DAY = 2000
MOST_SOURCES = 2 * MOST_OPEN  # So one that has no open wait can always be forgotten.


class Rates:
    """Requests, finishes and `send` are counted apart, so that a flood of one silences no other."""

    def __init__(self) -> None:
        self._times: dict[tuple[str, str], deque[float]] = defaultdict(
            lambda: deque(maxlen=MOST_A_DAY)
        )

    def exceeded(self, machine: str, item: Item, at: float) -> str:
        """The limit that one more item of this sort would pass, in words, or "" if none."""
        sort = _sort_of(item)
        times = self._times[machine, sort]
        for most, seconds, period in ((MOST_A_DAY, DAY, "day"), (MOST_A_MINUTE, 60, "minute")):
            if len(times) >= most and not has_passed(seconds, times[-most], at):
                return f"{most:,} new {sort} a {period}"
        return ""

    def count(self, machine: str, item: Item, at: float) -> None:
        self._times[machine, _sort_of(item)].append(at)


def waits_to_displace(heard: Heard, machine: str) -> list[tuple[Source, str]] | None:
    """The oldest waits that must go to make room for one more, or None if there can be no room.

    A request is never displaced while its machine is heard.
    """
    sources = [each for each in heard.sources.values() if each.sessions and each.machine == machine]
    sources.sort(key=lambda source: source.heard)
    held = [(source, wait) for source in sources for wait in source.sessions if wait in source.open]
    needed = len(held) + 1 - MOST_OPEN
    if needed <= 0:
        return []
    spare = [(source, wait) for source, wait in held if wait not in source.blocked]
    return spare[:needed] if len(spare) >= needed else None


def forget_surplus_sources(heard: Heard, machine: str, now: float) -> None:
    """Those with no wait here go, the oldest first. Their time stays, so that none is replayed."""
    own = {name: source for name, source in heard.sources.items() if source.machine == machine}
    idle = sorted((name for name in own if not own[name].sessions), key=lambda n: own[n].heard)
    for name in idle[: max(0, len(own) - MOST_SOURCES)]:
        source = heard.sources.pop(name)
        # One job's clock may be far ahead, and must not shut out the machine's other jobs.
        last_report = min(source.heard + source.skew, now)
        heard.forgotten[machine] = max(last_report, heard.forgotten.get(machine, 0.0))


def _sort_of(item: Item) -> str:
    if item.is_blocked:
        return "requests"
    return "finishes and failures" if item.kind in KINDS else "messages"
