"""Keeps what is due on each channel. It is all in the history, so it outlasts the worker."""

from contextlib import suppress
from dataclasses import replace

from agent_notify.core import policy
from agent_notify.core.notices import Delivery, Notice
from agent_notify.spool.records import Spool
from agent_notify.store.history import History
from agent_notify.worker.preferences import Preferences


class Scheduler:
    def __init__(self, history: History, preferences: Preferences, login: str) -> None:
        self._history, self._preferences, self._login = history, preferences, login

    def add(self, notice: Notice, due: float, login: str = "") -> None:
        """Queue `notice` on every channel, for this worker or that of another login."""
        channels = self._preferences.channels(notice.agent)
        notice, login = notice.for_kinds(channels["desktop"].rules.kinds), login or self._login
        deliveries = [
            Delivery(notice.token, name, login, policy.target(notice, channel.rules, due), due)
            for name, channel in channels.items()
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
        told, deliveries = self._history.notice(token), self._history.deliveries(token)
        if not told:
            return token
        before, after = self._as_shown(told), self._as_shown(revised)
        # An alert with a request's own text or buttons never passes to another request.
        if told.request_id not in (each["request_id"] for each in revised.requests):
            before = {name: shown for name, shown in before.items() if name not in told.offered}
        else:
            revised.offered = told.offered
        if before == after:
            same = replace(told, requests=revised.requests)
            self._history.save_notice(same.for_kinds((told.kind,)))
            return token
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
            deliveries = self._history.deliveries(token)
            for delivery in deliveries:
                if delivery.handle or delivery.due is not None:
                    delivery.due = 0
            self._history.save_notice(notice, deliveries)
            for login in {each.login for each in deliveries if each.due == 0} - {self._login}:
                with suppress(OSError):
                    Spool(self._history.state, login).wake_or_start()

    def rewind(self, step: float) -> None:
        """Keep each delay as long as it was, after the clock stepped back by `step` seconds."""
        for delivery in self._history.unfinished_deliveries(self._login):
            delivery.target -= step
            delivery.due = (delivery.due or 0) - step
            self._history.save_delivery(delivery)

    def _as_shown(self, notice: Notice) -> dict[str, tuple[str, str]]:
        """The kind and text that each channel would show. One that would show none is left out."""
        shown = {}
        for name, channel in self._preferences.channels(notice.agent).items():
            told = notice.for_kinds(channel.rules.kinds)
            if told.kind in channel.rules.kinds:
                has_text = channel.rules.detail in ("full", "request")
                shown[name] = (told.kind, told.text if has_text else "")
        return shown
