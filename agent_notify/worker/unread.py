"""Follows up unread messages, once there is an inbox, and tells the user if nudging fails."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from agent_notify.core.session import Session
from agent_notify.store import sessions
from agent_notify.store.history import History
from agent_notify.worker import notices
from agent_notify.worker.scheduler import Scheduler

if TYPE_CHECKING:
    from agent_notify.inbox.follow_up import FollowUp


class UnreadMessages:
    def __init__(
        self, history: History, scheduler: Scheduler, login: str, clock: Callable[[], float]
    ) -> None:
        self._history, self._scheduler, self._login, self._clock = history, scheduler, login, clock
        self._follow_up: FollowUp | None = None

    def tick(self, now: float) -> float | None:
        state = self._history.state
        if not self._follow_up and (state / "inbox.db").exists():
            from agent_notify.inbox.follow_up import FollowUp

            self._follow_up = FollowUp(state, self._login, self._session, self._tell)
        return self._follow_up.tick(now) if self._follow_up else None

    def withdraw(self, key: str) -> None:
        """That session has read its messages."""
        from agent_notify.inbox.follow_up import ID_PREFIX

        for notice in self._history.notices_of(key, ID_PREFIX):
            self._scheduler.close(notice.token, "read")

    def _session(self, key: str) -> Session | None:
        session = self._history.session(key)
        if session and sessions.has_quit(self._history, session):
            session.ended = True
        return session

    def _tell(self, session: Session, title: str, request_id: str) -> None:
        notice = notices.of_session(session, "attention", self._clock(), request_id)
        notice.title = title
        with self._history.transaction():
            if self._history.is_new(session.key, request_id, notice.at):
                self._scheduler.add(notice, notice.at)
