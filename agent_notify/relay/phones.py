"""One push for each wait. A machine with a phone sends there itself, so its desktop does not.

The desktop tells it which of those waits the user has seen, dismissed or snoozed.
"""

import os
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agent_notify import config
from agent_notify.channels import remote
from agent_notify.channels.base import Channel
from agent_notify.channels.destination import Unusable, expand
from agent_notify.core import policy
from agent_notify.core.notices import NEVER, Alert, Notice
from agent_notify.core.session import Session
from agent_notify.core.settings import SHARED, Scope
from agent_notify.relay import server
from agent_notify.relay.pairings import CurrentPairings, Pairing, Pairings
from agent_notify.store import manifest
from agent_notify.store.history import History
from agent_notify.system.threads import in_thread
from agent_notify.worker.dispatcher import Complete
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.secrets import Secrets
from agent_notify.worker.tasks import Tasks

FOR_EVER = -1  # A message has this in place of seconds, for a wait that stays muted.


def has_a_phone(state: Path) -> bool:
    settings = config.of_state(state).settings()
    grant = manifest.grant_of(state, "", installed=False)
    return any(
        each.rules.is_a_phone and each.grant in grant for each in remote.configured(settings, state)
    )


def machine_that_knows(current: Pairings, url: str) -> str:
    """The name of a machine that was given the topic at this address, or ""."""
    from agent_notify.install.phone import Phone  # A worker has no other use for setup's modules.

    with suppress(Unusable, ValueError):
        return current.shared_topics.get(Phone("", expand(url, os.environ)).link, "")
    return ""


@dataclass
class OwnPhones:
    """On a machine that reports."""

    _preferences: Callable[[], Preferences]
    _pairings: CurrentPairings
    _secrets: Secrets

    def exist(self) -> bool:
        return bool(self._granted(SHARED, self._preferences().grant("", installed=False)))

    async def will_send(self, notice: Notice) -> bool:
        """A phone that cannot be used, as for a missing variable, leaves that to the desktop."""
        for phone in self._granted(notice.scope, self._preferences().grant_of(notice)):
            takes_it = notice.kind in phone.rules.kinds or not notice.is_wait
            if takes_it and not await phone.for_session(self._secrets.of(notice)).ready():
                return True
        return False

    def naming_the_machine(self, complete: Complete) -> Complete:
        """The desktop would have put the machine's name first."""

        async def add(alert: Alert, notice: Notice, channel: Channel, detail: str) -> Alert:
            desktop = self._pairings.read().desktop
            if desktop and channel.rules.is_a_phone and notice.is_wait and not notice.host:
                alert = alert._replace(body=": ".join(filter(None, [desktop.name, alert.body])))
            return await complete(alert, notice, channel, detail)

        return add

    def _granted(self, scope: Scope, grant: frozenset[str]) -> list[Channel]:
        channels = self._preferences().channels(scope).values()
        return [each for each in channels if each.rules.is_a_phone and each.grant in grant]


@dataclass
class _Pushed:
    session: Session
    wait: str  # This id tells its wait from a later one of the session.
    muted_until: float = 0.0  # Its machine was last told this.


@dataclass
class Muting:
    """On a desktop. What changes in one step takes one message for each machine."""

    _history: History
    _preferences: Preferences
    _pairings: CurrentPairings
    _secrets: Secrets
    _tasks: Tasks

    def __post_init__(self) -> None:
        self._pushed: dict[tuple[str, str], _Pushed] = {}  # The key is a machine and its wait.

    def follow(self, machine: str, wait: str, session: Session) -> None:
        if session.is_pushed and session.wait:
            self._pushed[machine, wait] = _Pushed(session, session.wait.id)

    def resume(self, sessions: list[Session]) -> None:
        """Follow the waits that an earlier worker took in."""
        for session in sessions:
            if session.is_pushed and (far := self._history.terminal(session.key).far_end):
                self.follow(far["machine"], far["wait"], session)

    def tick(self, now: float) -> None:
        news: dict[str, dict[str, float]] = defaultdict(dict)
        for (machine, wait), pushed in list(self._pushed.items()):
            if not (pushed.session.wait and pushed.session.wait.id == pushed.wait):
                del self._pushed[machine, wait]
            elif (until := self._quiet_until(pushed.session, now)) != pushed.muted_until:
                if until or pushed.muted_until > now:
                    news[machine][wait] = FOR_EVER if until == NEVER else max(0, round(until - now))
                pushed.muted_until = until
        for pairing in self._pairings.read().machines if news else ():
            if pairing.machine in news:
                self._tasks.start(
                    in_thread(_tell, pairing, news[pairing.machine], self._secrets.network())
                )

    def _quiet_until(self, session: Session, now: float) -> float:
        settings = self._preferences.settings(session.scope)
        if (session.wait and session.wait.seen) or not settings.enabled:
            return NEVER
        ends = [
            each.until
            for each in self._history.snoozes(now)
            if each.covers(session.key, session.state)
        ]
        local = time.localtime(now)
        minute = local.tm_hour * 60 + local.tm_min
        hours = None if session.state in settings.quiet.except_ else settings.quiet.hours
        if hours and policy.is_within(minute, *hours):
            ends.append(now // 60 * 60 + (hours[1] - minute) % (24 * 60) * 60)
        return max(ends, default=0.0)


def _tell(pairing: Pairing, waits: dict[str, float], env: server.Env) -> None:
    """The last of the day's quota is kept for blocked waits. A push too many is the lesser harm."""
    left = server.quota(pairing, env)
    if left is None or left >= server.LOW_QUOTA:
        server.publish(pairing, "down", {"id": os.urandom(8).hex(), "mute": waits}, env)
