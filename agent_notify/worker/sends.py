"""Takes a notification from `send` or the `notify` tool, and waits for its receipt."""

import asyncio
import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agent_notify.core import policy, receipts
from agent_notify.core.events import Origin
from agent_notify.core.notices import Notice
from agent_notify.core.session import Session
from agent_notify.core.wording import WORKER_LOST
from agent_notify.spool.records import Spool
from agent_notify.store.history import History
from agent_notify.text import clean
from agent_notify.worker.announcer import notice_for
from agent_notify.worker.locator import Locator
from agent_notify.worker.log import Log
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.scheduler import Scheduler
from agent_notify.worker.secrets import Secrets
from agent_notify.worker.tasks import Tasks

Json = dict[str, Any]

CONFLICT = "This request id was already used for other content. Use a new id."
NO_WAY_BACK = "A click could not return to the caller's terminal, and navigation is required."


@dataclass
class Sends:
    _history: History
    _preferences: Preferences
    _scheduler: Scheduler
    _locator: Locator
    _secrets: Secrets
    _log: Log
    _login: str
    _tasks: Tasks
    _clock: Callable[[], float]

    async def send(self, session: Session, fields: Json, origin: Origin) -> Json:
        notice = self._notice(session, fields["category"], fields["request_id"])
        if not session.updated:  # Otherwise its hooks have given its secrets.
            self._secrets.note(notice.token, origin.secrets)
            notice.variable_names = sorted(origin.secrets)
        notice.title = clean(fields["title"])
        notice.text = clean(fields["body"], lines=True)
        notice.digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
        notice.arrival = "" if fields.get("is_a_trial") else None
        is_wanted = fields["navigation"] != "none"
        notice.navigation = await self._navigation(notice) if is_wanted else "disabled"
        with self._history.transaction():
            first = self._first_use(notice)
            if first and first.digest != notice.digest:
                return _rejected(notice, "id_conflict", CONFLICT)
            if not first:
                if (fields["navigation"], notice.navigation) == ("required", "unavailable"):
                    return _rejected(notice, "navigation_unavailable", NO_WAY_BACK)
                self._admit(notice, session.login)
        return await self._receipt(first or notice) | {"replayed": first is not None}

    def withdraw(self, session: Session, request_id: str) -> None:
        with self._history.transaction():
            for notice in self._history.notices_named(session.key, request_id, self._clock()):
                self._scheduler.close(notice.token, "answered")

    async def navigation_from(self, session: Session) -> str:
        """Whether a click on what this session sends would return to it."""
        return await self._navigation(self._notice(session, "info", ""))

    def _notice(self, session: Session, kind: str, request_id: str) -> Notice:
        notice = notice_for(session, kind, self._clock(), request_id)
        notice.terminal = notice.terminal or notice.token
        if not session.updated:  # No hook has found its terminal.
            self._locator.locate(notice.terminal, session.origin, session.cwd)
        return notice

    async def _navigation(self, notice: Notice) -> str:
        desktop = self._preferences.channels(notice.scope)["desktop"]
        can_navigate = await desktop.can_navigate(await self._locator.terminal(notice.terminal))
        return "available" if can_navigate else "unavailable"

    def _first_use(self, notice: Notice) -> Notice | None:
        """The earlier `send` with this id, unless it was rejected, which frees the id."""
        for earlier in self._history.notices_named(
            notice.session_key, notice.request_id, notice.at
        ):
            deliveries = self._history.deliveries(earlier.token)
            is_over = all(delivery.due is None for delivery in deliveries)
            was_rejected = is_over and receipts.for_notice(earlier, deliveries)["retry_safe"]
            if earlier.digest and not was_rejected:
                return earlier
        return None

    def _admit(self, notice: Notice, login: str) -> None:
        if self._scheduler.is_rate_limited(notice, self._clock()):
            self._log.suppressed(notice, "rate_limited")
        else:
            self._scheduler.add(notice, notice.at, login)

    async def _receipt(self, notice: Notice) -> Json:
        """It is read from the history, since another login's worker may be the one that sends."""
        pause = 0.002
        deliveries = self._history.deliveries(notice.token)
        if deliveries[0].login != self._login:
            Spool(self._history.state, deliveries[0].login).wake_or_start()
        self._tasks.wake()
        while any(delivery.due is not None for delivery in deliveries):
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, 0.1)
            deliveries = self._history.deliveries(notice.token)
            if pause == 0.1 and self._clock() - notice.at > policy.STALE_AFTER:
                return receipts.without_channels(notice.request_id, *WORKER_LOST[:3])
        return receipts.for_notice(notice, deliveries)


def _rejected(notice: Notice, reason: str, explanation: str) -> Json:
    return receipts.without_channels(notice.request_id, "rejected", reason, explanation)
