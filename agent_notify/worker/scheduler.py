"""Keeps what is due on each channel. It is all in the history, so it outlasts the worker."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from agent_notify.core import policy
from agent_notify.core.notices import Delivery, Notice
from agent_notify.spool.records import Spool
from agent_notify.store.history import History
from agent_notify.worker.preferences import Preferences


@dataclass
class Scheduler:
    _history: History
    _preferences: Preferences
    _login: str
    _clock: Callable[[], float]

    def __post_init__(self) -> None:
        self._to_wake: set[str] = set()

    def tick(self, now: float) -> None:
        """Other logins are woken only now, when what they are to withdraw has been committed."""
        while self._to_wake:
            with suppress(OSError):
                Spool(self._history.state, self._to_wake.pop()).wake_or_start()

    def add(self, notice: Notice, due: float, login: str = "") -> None:
        """Queue `notice` on every channel, for this worker or that of another login."""
        channels = self._preferences.channels(notice.scope)
        notice = notice.for_kinds(channels["desktop"].rules.kinds)
        login = login or self._login
        deliveries = [
            Delivery(notice.token, name, login, policy.target(notice, channel.rules, due), due)
            for name, channel in channels.items()
            if name == "desktop" or not (notice.is_a_trial or notice.is_for_the_desktop)
        ]
        self._history.save_notice(notice, deliveries)

    def is_rate_limited(self, notice: Notice, now: float) -> bool:
        """Whether its sender has used up this minute's allowance for its category."""
        kinds, most = policy.rate_limit(notice.kind, has_session=bool(notice.session))
        return self._history.count_sent(notice.session_key, kinds, now - 60, now) >= most

    def revise(self, token: str, revised: Notice, due: float) -> str:
        """The open requests have changed. Return the token of the notice that describes them.

        A channel is told again only if what it shows would no longer describe an open request.
        """
        told = self._history.notice(token)
        deliveries = self._history.deliveries(token)
        if not told:
            return token
        for delivery in deliveries:
            if delivery.reason in policy.OF_QUIET_EXCEPT:
                delivery.due = due
                self._history.save_delivery(delivery)
        before = self._as_shown(told)
        after = self._as_shown(revised)
        # An alert with a request's own text or buttons never passes to another request.
        if told.request_id not in (each["request_id"] for each in revised.requests):
            before = {name: shown for name, shown in before.items() if name not in told.offered}
        else:
            revised.offered = told.offered
            revised.buttons_on = told.buttons_on
        if before == after:
            same = replace(told, requests=revised.requests)
            self._history.save_notice(same.for_kinds((told.kind,)))
            return token
        revised.closed_by_hand = told.closed_by_hand
        revised.muted_until = told.muted_until
        self.add(revised, due)
        for delivery in deliveries:
            is_unchanged = before.get(delivery.channel) == after.get(delivery.channel)
            if is_unchanged and delivery.status != "sending":  # The new notice takes it over.
                self._history.save_delivery(replace(delivery, token=revised.token), takes_over=True)
                self._history.save_delivery(replace(delivery, handle=""))
        self.close(token, "revised")
        return revised.token

    def close(self, token: str, reason: str) -> None:
        """The wait is over, so what went out is to be withdrawn, and the rest called off."""
        notice = self._history.notice(token)
        if notice and not notice.closed:
            notice.closed = reason
            notice.closed_at = self._clock()
            deliveries = self._history.deliveries(token)
            for delivery in deliveries:
                if delivery.handle or delivery.due is not None:
                    delivery.due = 0
            self._history.save_notice(notice, deliveries)
            self._to_wake |= {each.login for each in deliveries if each.due == 0} - {self._login}

    def close_orphans(self) -> None:
        """No event can end the wait of a session whose row was set aside."""
        for token in self._history.orphans(self._login):
            with self._history.transaction():
                self.close(token, "lost")

    def note_closed_by_hand(self, token: str) -> None:
        """The user has taken down this notice's banner, so it is not to be shown again."""
        if notice := self._history.notice(token):
            handles = {each.channel: each.handle for each in self._history.deliveries(token)}
            notice.closed_by_hand = handles.get("desktop", "")
            self._history.save_notice(notice)

    def rewind(self, step: float) -> None:
        """Keep each delay as long as it was, after the clock stepped back by `step` seconds."""
        for delivery in self._history.unfinished_deliveries(self._login):
            delivery.target -= step
            delivery.due = (delivery.due or 0) - step
            self._history.save_delivery(delivery)

    def _as_shown(self, notice: Notice) -> dict[str, tuple[str, str]]:
        """The kind and text that each channel would show. One that would show none is left out."""
        shown = {}
        for name, channel in self._preferences.channels(notice.scope).items():
            told = notice.for_kinds(channel.rules.kinds)
            if told.kind in channel.rules.kinds:
                texts = {"full": told.text, "request": told.text, "message": told.request_id}
                shown[name] = (told.kind, texts.get(channel.rules.detail, ""))
        return shown
