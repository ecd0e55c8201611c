"""Applies an event to its session, and opens, revises or closes the notice of the wait."""

from collections.abc import Callable
from dataclasses import replace

from agent_notify.core import waits
from agent_notify.core.events import Event
from agent_notify.core.session import Session, Wait
from agent_notify.store.history import History
from agent_notify.text import label
from agent_notify.worker import notices
from agent_notify.worker.log import Log
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.scheduler import Scheduler


class Announcer:
    """Its methods run inside a transaction, and their caller saves the session."""

    def __init__(
        self,
        history: History,
        preferences: Preferences,
        scheduler: Scheduler,
        log: Log,
        clock: Callable[[], float],
    ) -> None:
        self._history, self._preferences, self._scheduler = history, preferences, scheduler
        self._log, self._clock = log, clock

    def apply(self, session: Session, event: Event) -> None:
        settings = self._preferences.settings(session.agent)
        session.headless = session.headless or event.headless
        session.title = label(event.title or session.title) if session.wants_title else ""
        if event.text:
            is_shown = self._preferences.shows(session, "full")
            event.text = label(event.text, 400) if is_shown else ""
        before, was_open = session.wait, session.open_requests
        was_doubted, was_dismissed = session.doubted_requests, bool(before and before.dismissed)
        if event.id and not self._history.is_new(session.key, event.id, self._clock()):
            reason = "duplicate"
        else:
            reason = waits.fold(session, event, settings)
        if reason and event.kind:
            wait = Wait(event.id, event.kind, event.at, event.at, cause=event.cause)
            self._log.suppressed(notices.of_wait(session, wait), reason)
        for request in was_doubted:
            if request.doubt and request not in session.requests.values():
                wait = Wait(request.id, request.kind, request.at, request.at)
                self._log.suppressed(notices.of_wait(session, wait), request.doubt)
        if before and before is not session.wait:
            self._close(session, before, waits.reason_for_end(before, event))
        elif before and before.dismissed:
            if not was_dismissed:
                self._close(session, before, "dismissed" if before.is_blocked else "seen")
        elif before and before.token and was_open != session.open_requests:
            revised = replace(notices.of_wait(session, before), at=session.open_requests[0].at)
            due = self._clock() + settings.hold.blocked
            before.token = self._scheduler.revise(before.token, revised, due)

    def announce(self, session: Session, wait: Wait) -> None:
        notice = notices.of_wait(session, wait)
        wait.token = notice.token
        self._scheduler.add(notice, due=min(wait.due, self._clock()))

    def _close(self, session: Session, wait: Wait, reason: str) -> None:
        if not wait.token and reason in ("replaced", "seen", "dismissed"):
            self.announce(session, wait)
        if wait.token:
            self._scheduler.close(wait.token, reason)
        else:
            self._log.suppressed(notices.of_wait(session, wait), reason)
