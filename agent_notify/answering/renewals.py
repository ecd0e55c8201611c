"""Shows an alert again when its request is still open and its buttons are gone or dead."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from agent_notify.core.clock import is_due
from agent_notify.core.notices import Alert, Notice
from agent_notify.core.session import Session, remember
from agent_notify.store.history import History
from agent_notify.worker import sessions
from agent_notify.worker.log import Log
from agent_notify.worker.tracker import Tracker

ENDS_WITHIN = 2.0  # A request that was answered elsewhere is known to be over this much later.
LOOK_AGAIN = 0.2
STOPPED = "Its earlier buttons no longer work."


class Renewal(NamedTuple):
    request_id: str
    due: float
    note: str  # The alert gains this line. Without one, it comes again in silence.


@dataclass
class Renewals:
    _history: History
    _tracker: Tracker
    _log: Log
    _clock: Callable[[], float]

    def __post_init__(self) -> None:
        # The key is a session's key and a channel.
        self._waiting: dict[tuple[str, str], Renewal] = {}
        # The key is a notice's token and a channel, joined with a space.
        self._notes: dict[str, str] = {}
        self._add_for_the_last_worker()

    def add(self, session: Session, request_id: str, channel: str, note: str) -> None:
        due = self._clock() + (ENDS_WITHIN if note else 0)
        if note or (session.key, channel) not in self._waiting:
            self._waiting[session.key, channel] = Renewal(request_id, due, note)

    def with_note(self, alert: Alert, notice: Notice, channel: str) -> Alert:
        """A retry or a reminder replaces dead buttons too, so no renewal follows it."""
        renewal = self._waiting.get((notice.session_key, channel))
        if renewal and renewal.note == STOPPED and renewal.request_id == notice.request_id:
            del self._waiting[notice.session_key, channel]
            self._keep_note(notice, channel, STOPPED)
        note = self._notes.get(f"{alert.token} {channel}")
        if note is None:
            return alert
        return alert._replace(body=f"{alert.body}\n{note}".strip(), is_silent=not note)

    def notice_of(self, session: Session) -> Notice | None:
        """The notice of its blocked wait, unless the user has dismissed that."""
        tokens = sessions.blocked_tokens([session])
        return self._history.notice(tokens[0]) if tokens else None

    def tick(self, now: float) -> float | None:
        for (key, channel), renewal in list(self._waiting.items()):
            if is_due(renewal.due, now, ENDS_WITHIN) and self._renew(key, channel, renewal, now):
                del self._waiting[key, channel]
        return min(
            (max(each.due, now + LOOK_AGAIN) for each in self._waiting.values()), default=None
        )

    def _add_for_the_last_worker(self) -> None:
        """Tokens are kept in memory alone, so the buttons that an earlier worker sent are dead."""
        for session in self._tracker.sessions.values():
            if notice := self.notice_of(session):
                # Release 0.2.0 noted only which channels got the text or the buttons.
                for channel in notice.offered if notice.buttons_on is None else notice.buttons_on:
                    self.add(session, notice.request_id, channel, STOPPED)

    def _renew(self, key: str, channel: str, renewal: Renewal, now: float) -> bool:
        """Return False if it must be tried again."""
        session = self._tracker.sessions.get(key)
        if not session or renewal.request_id not in [each.id for each in session.open_requests]:
            return True
        notice = self.notice_of(session)
        if not notice:
            return True
        for delivery in self._history.deliveries(notice.token):
            if delivery.channel != channel:
                continue
            if delivery.status == "sending":
                return False  # The outcome of that try would be written over the renewal.
            delivery.due = delivery.target = now
            self._history.save_delivery(delivery)
            self._keep_note(notice, channel, renewal.note)
        return True

    def _keep_note(self, notice: Notice, channel: str, note: str) -> None:
        remember(self._notes, f"{notice.token} {channel}", note)
        if note == STOPPED:
            self._log.problem(
                f"The buttons for {notice.session_name or notice.session} on {channel} went with"
                " their worker, so that alert is shown again."
            )
