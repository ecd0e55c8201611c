"""Applies an event to its session, and opens, revises or closes the notice of the wait."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from agent_notify import agents
from agent_notify.core import waits, wording
from agent_notify.core.events import Event
from agent_notify.core.notices import Notice
from agent_notify.core.session import Session, Wait
from agent_notify.store.history import History
from agent_notify.text import label
from agent_notify.worker.log import Log, new_token
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.scheduler import Scheduler


@dataclass
class Announcer:
    """Its methods run inside a transaction, and their caller saves the session."""

    _history: History
    _preferences: Preferences
    _scheduler: Scheduler
    _log: Log
    _clock: Callable[[], float]

    def apply(self, session: Session, event: Event) -> None:
        settings = self._preferences.settings(session.scope)
        session.headless = session.headless or event.headless
        session.title = label(event.title or session.title) if session.wants_title else ""
        if event.text:
            is_shown = self._preferences.shows(session, "full")
            event.text = label(event.text, 400) if is_shown else ""
        before = session.wait
        was_open = session.open_requests
        was_doubted = session.doubted_requests
        was_seen = bool(before and before.seen)
        if event.id and not self._history.is_new(session.key, event.id, self._clock()):
            reason = "duplicate"
        else:
            reason = waits.fold(session, event, settings)
        if reason and event.kind:
            wait = Wait(event.id, event.kind, event.at, event.at, cause=event.cause)
            self._log.add(_notice_for_wait(session, wait), wording.suppressed(reason, settings))
        for request in was_doubted:
            if request.doubt and request not in session.requests.values():
                wait = Wait(request.id, request.kind, request.at, request.at)
                self._log.suppressed(_notice_for_wait(session, wait), request.doubt)
        if before and before is not session.wait:
            self._close(session, before, waits.reason_for_end(before, event))
        elif before and before.seen:
            if not was_seen:
                self._close(session, before, "dismissed" if before.is_blocked else "seen")
        elif before and before.token and was_open != session.open_requests:
            revised = replace(_notice_for_wait(session, before), at=session.requests_to_tell[0].at)
            due = self._clock() + settings.hold.blocked
            before.token = self._scheduler.revise(before.token, revised, due)

    def announce(self, session: Session, wait: Wait) -> None:
        notice = _notice_for_wait(session, wait)
        wait.token = notice.token
        self._scheduler.add(notice, due=min(wait.due, self._clock()))

    def close_orphans(self) -> None:
        self._scheduler.close_orphans()

    def _close(self, session: Session, wait: Wait, reason: str) -> None:
        if not wait.token and reason in ("replaced", "seen", "dismissed"):
            self.announce(session, wait)
        if wait.token:
            self._scheduler.close(wait.token, reason)
        else:
            self._log.suppressed(_notice_for_wait(session, wait), reason)


def notice_for(session: Session, kind: str, at: float, request_id: str) -> Notice:
    return Notice(
        token=new_token(),
        at=at,
        kind=kind,
        agent=session.agent,
        agent_label=agents.label(session.agent),
        session=session.id,
        request_id=request_id,
        project=session.project,
        branch=session.branch,
        session_name=session.name,
        host=session.host,
        is_pushed=session.is_pushed,
        headless=session.headless,
        in_quiet_folder=session.in_quiet_folder,
        installed=session.installed,
        variable_names=session.variable_names,
        terminal=session.key,
    )


def _notice_for_wait(session: Session, wait: Wait) -> Notice:
    notice = notice_for(session, wait.kind, wait.since, wait.id)
    notice.length = wait.length
    notice.cause = wait.cause
    notice.missed = wait.missed
    notice.title = session.title
    notice.text = wait.text
    if wait is session.wait:
        notice.requests = [
            {"request_id": request.id, "kind": request.kind, "text": request.text}
            for request in session.requests_to_tell
        ]
    return notice
