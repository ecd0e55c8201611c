"""Follows up unread messages, once there is an inbox, and tells the user if nudging fails."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from agent_notify.core.session import Session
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

            self._follow_up = FollowUp(state, self._login, self._history.session, self._tell)
        return self._follow_up.tick(now) if self._follow_up else None

    def _tell(self, session: Session, title: str, request_id: str) -> None:
        notice = notices.of_session(session, "attention", self._clock(), request_id)
        notice.title = title
        with self._history.transaction():
            if self._history.is_new(session.key, request_id, notice.at):
                self._scheduler.add(notice, notice.at)
