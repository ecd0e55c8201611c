"""Answers the commands and the MCP server, which wait for the reply."""

import asyncio
import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from agent_notify import agents
from agent_notify.core import policy, receipts
from agent_notify.core.checks import Check
from agent_notify.core.events import Origin
from agent_notify.core.notices import Notice
from agent_notify.core.session import Session, session_key
from agent_notify.core.wording import WORKER_LOST
from agent_notify.spool.records import Spool
from agent_notify.store.history import History
from agent_notify.store.sessions import still_open
from agent_notify.system import git, processes
from agent_notify.text import clean, dotted
from agent_notify.worker import notices
from agent_notify.worker.locator import Locator
from agent_notify.worker.log import Log
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.scheduler import Scheduler
from agent_notify.worker.secrets import Secrets
from agent_notify.worker.tracker import Tracker

Json = dict[str, Any]
MOST_CHECKED = 50
CONFLICT = "This request id was already used for other content. Use a new id."
NO_WAY_BACK = "A click could not return to the caller's terminal, and navigation is required."


class Queries:
    def __init__(
        self,
        history: History,
        preferences: Preferences,
        scheduler: Scheduler,
        tracker: Tracker,
        locator: Locator,
        secrets: Secrets,
        log: Log,
        login: str,
        wake: Callable[[], None],
        clock: Callable[[], float],
    ) -> None:
        """`wake` makes the pipeline look at what is due."""
        self._history, self._preferences, self._scheduler = history, preferences, scheduler
        self._tracker, self._locator, self._log, self._login = tracker, locator, log, login
        self._secrets, self._wake, self._clock = secrets, wake, clock

    async def reply(self, query: Json, origin: Origin) -> Json:
        if query["name"] == "probe":
            return {"granted": bool(self._preferences.grant(query["agent"], installed=True))}
        if query["name"] in ("visited", "dismissed"):
            for key, wait_id in query["fields"].items():
                self._tracker.attend(key, wait_id, query["name"])
            return {}
        if query["name"] == "checks":
            return {"checks": await self._checks()}
        if query["name"] == "rename":
            return {"name": self._tracker.rename(query["fields"]["key"], query["fields"]["name"])}
        processes.complete_ancestors(origin)
        session = self._session(query["caller"], origin, query["cwd"])
        if query["name"] == "identify":
            return {"agent": session.agent, "session": session.id} if session.id else {}
        if query["name"] == "status":
            return await self._status(session)
        return await self._send(session, query["fields"], origin)

    def _session(self, caller: Json, origin: Origin, cwd: str) -> Session:
        """The session that hooks know, or else one made from what the caller's agent said."""
        agent, pid = str(caller.get("agent") or ""), caller.get("pid")
        named = str(caller.get("session") or "")
        # A caller gives its agent's process where the session's id may have gone stale.
        own = self._tracker.watchlist.by_pid.get(pid or 0, {}).values()
        unended = sorted(own, key=lambda each: each.updated)
        if pid and not unended:  # Its hooks may report to another login.
            unended = self._history.unended_sessions()
        hosted = [s for s in unended if (s.agent, s.pid) == (agent, pid) and processes.is_alive(s)]
        known = hosted[-1] if hosted else self._history.session(session_key(agent, named))
        if known:
            return known
        session = Session(agent, named, login=self._login, origin=origin, cwd=cwd)
        session.in_quiet_folder = self._preferences.is_quiet_folder(agent, cwd)
        if named:
            with suppress(TimeoutError):
                session.project, session.branch = git.project_and_branch(cwd)
        return session

    def _notice(self, session: Session, kind: str, request_id: str) -> Notice:
        notice = notices.of_session(session, kind, self._clock(), request_id)
        notice.terminal = notice.terminal or notice.token
        if not session.updated:  # No hook has found its terminal.
            self._locator.locate(notice.terminal, session.origin, session.cwd)
        return notice

    async def _navigation(self, notice: Notice) -> str:
        desktop = self._preferences.channels(notice.agent)["desktop"]
        can_navigate = await desktop.can_navigate(await self._locator.terminal(notice.terminal))
        return "available" if can_navigate else "unavailable"

    async def _checks(self) -> list[Check]:
        """What keeps the live sessions, with their own variables, from their remote channels."""
        found: dict[tuple[str, str], Check] = {}
        live = still_open(list(self._tracker.sessions.values()), self._clock())
        for session in [each for each in live if not each.ended][-MOST_CHECKED:]:
            secrets = self._secrets.of(notices.of_session(session, "info", 0, ""))
            for channel in self._preferences.granted(session):
                refusal = channel.rules.is_remote and await channel.for_session(secrets).ready()
                if refusal and refusal.reason == "unset_variable":
                    who = dotted(agents.label(session.agent), session.name)
                    cause, _, fix = refusal.explanation.partition(". ")
                    check = Check(
                        channel.name,
                        "sessions",
                        "broken",
                        f"{cause} for {who}.",
                        f"{fix} Then restart them.",
                    )
                    found.setdefault((channel.name, cause), check)
        return list(found.values())

    async def _status(self, session: Session) -> Json:
        grant = self._preferences.grant_of(session)
        snoozes = self._history.snoozes(self._clock())
        ours = [snooze for snooze in snoozes if snooze.scope in ("", session.key)]
        snooze = max(ours, key=lambda snooze: (snooze.everything, snooze.until), default=None)
        return {
            "agent": session.agent or None,
            "session": session.id or None,
            "channels": [channel.name for channel in self._preferences.granted(session)],
            "snooze": snooze and {"until": snooze.until, "all": snooze.everything},
            "navigation": await self._navigation(self._notice(session, "info", "")),
            "completion_hooks": bool(session.updated and grant and not session.helper_role),
        }

    async def _send(self, session: Session, fields: Json, origin: Origin) -> Json:
        notice = self._notice(session, fields["category"], fields["request_id"])
        if not session.updated:  # Otherwise its hooks have given its secrets.
            self._secrets.note(notice.token, origin.secrets)
            notice.variable_names = sorted(origin.secrets)
        notice.title, notice.text = clean(fields["title"]), clean(fields["body"], lines=True)
        notice.digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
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
        kinds, most = policy.rate_limit(notice.kind, has_session=bool(notice.session))
        now = self._clock()
        if self._history.count_sent(notice.session_key, kinds, now - 60, now) >= most:
            self._log.suppressed(notice, "rate_limited")
        else:
            self._scheduler.add(notice, notice.at, login)

    async def _receipt(self, notice: Notice) -> Json:
        """It is read from the history, since another login's worker may be the one that sends."""
        pause = 0.002
        deliveries = self._history.deliveries(notice.token)
        if deliveries[0].login != self._login:
            Spool(self._history.state, deliveries[0].login).wake_or_start()
        self._wake()
        while any(delivery.due is not None for delivery in deliveries):
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, 0.1)
            deliveries = self._history.deliveries(notice.token)
            if pause == 0.1 and self._clock() - notice.at > policy.STALE_AFTER:
                return receipts.without_channels(notice.request_id, *WORKER_LOST[:3])
        return receipts.for_notice(notice, deliveries)


def _rejected(notice: Notice, reason: str, explanation: str) -> Json:
    return receipts.without_channels(notice.request_id, "rejected", reason, explanation)
