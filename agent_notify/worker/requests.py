"""Answers `send` and the MCP server, whose callers wait for a reply."""

import asyncio
import hashlib
import json
from collections.abc import Callable
from typing import Any

from agent_notify import policy, receipts
from agent_notify.model import Notice, Origin, session_key
from agent_notify.open_requests import UNNAMED
from agent_notify.session import Session
from agent_notify.spool import Spool
from agent_notify.store import processes
from agent_notify.text import clean
from agent_notify.worker import whereabouts
from agent_notify.worker.context import Context
from agent_notify.worker.outbox import CUT_OFF
from agent_notify.worker.screen import Screen
from agent_notify.worker.tracker import Tracker, notice_from

Json = dict[str, Any]
CONFLICT = "This request id was already used for other content. Use a new id."
NO_WAY_BACK = "A click could not return to the caller's terminal, and navigation is required."


class Requests:
    def __init__(self, context: Context, tracker: Tracker, screen: Screen) -> None:
        self.context, self.history = context, context.history
        self.tracker, self.screen = tracker, screen

    async def answer(self, request: Json, origin: Origin, reply: Callable[[Json], None]) -> None:
        if request["question"] == "probe":
            reply({"granted": bool(self.context.consent(request["agent"], installed=True))})
            return
        whereabouts.complete(origin)
        session = self._session(request["caller"], origin, request["cwd"])
        if request["question"] == "identify":
            reply({"agent": session.agent, "session": session.id} if session.id else {})
        elif request["question"] == "status":
            reply(await self._status(session))
        else:
            reply(await self._send(session, request["fields"]))

    def _session(self, caller: Json, origin: Origin, cwd: str) -> Session:
        """The session that hooks know, else one made from what the caller's agent said."""
        agent, pid = str(caller.get("agent") or ""), caller.get("pid")
        named = str(caller.get("session") or "")
        # Claude Code's MCP server outlives `/clear`, so its process says more than its variables.
        live = self.history.unended_sessions() if pid else []
        hosted = [s for s in live if (s.agent, s.pid) == (agent, pid) and processes.alive(s)]
        key = hosted[-1].key if hosted else session_key(agent, named)
        if known := self.tracker.sessions.get(key) or self.history.session(key):
            return known
        session = Session(agent, named, desk=self.context.desk, origin=origin, cwd=cwd)
        session.in_quiet_folder = self.context.is_quiet_folder(agent, cwd)
        if named:
            session.project, session.branch = whereabouts.project(cwd), whereabouts.branch(cwd)
        return session

    def _notice(self, session: Session, kind: str, request_id: str) -> Notice:
        notice = notice_from(session, kind, self.context.clock(), request_id)
        notice.place = notice.place or notice.token
        if session.cwd or not session.updated:
            self.screen.places.locate(notice.place, session.origin, session.cwd)
        return notice

    async def _status(self, session: Session) -> Json:
        granted = self.context.consent(session.agent, session.installed)
        destinations = self.context.destinations(session.agent)
        channels = ["desktop"] * ("desktop" in granted)
        channels += [each.name for each in destinations if each.channel in granted]
        snoozes = self.history.snoozes(self.context.clock())
        ours = [snooze for snooze in snoozes if snooze.scope in ("", session.key)]
        snooze = max(ours, key=lambda snooze: (snooze.everything, snooze.until), default=None)
        can_navigate = await self.screen.can_navigate(self._notice(session, "info", "").place)
        return {
            "agent": session.agent or None,
            "session": session.id or None,
            "channels": channels,
            "snooze": snooze and {"until": snooze.until, "all": snooze.everything},
            "navigation": "available" if can_navigate else "unavailable",
            "completion_hooks": bool(session.updated and granted and not session.helper_role),
        }

    async def _send(self, session: Session, fields: Json) -> Json:
        # If the user has just approved this very call, let that banner go before this one comes.
        for _ in range(10):
            if UNNAMED in session.requests:
                await asyncio.sleep(0.15)
        notice = self._notice(session, fields["category"], fields["request_id"])
        notice.title, notice.text = clean(fields["title"]), clean(fields["body"], lines=True)
        notice.digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
        notice.navigation = "disabled"
        if fields["navigation"] != "none":
            can_navigate = await self.screen.can_navigate(notice.place)
            notice.navigation = "available" if can_navigate else "unavailable"
        with self.history.transaction():
            first = self._first_use(notice)
            if first and first.digest != notice.digest:
                return receipts.bare(notice.request_id, "rejected", "id_conflict", CONFLICT)
            if not first:
                if (fields["navigation"], notice.navigation) == ("required", "unavailable"):
                    reason = "navigation_unavailable"
                    return receipts.bare(notice.request_id, "rejected", reason, NO_WAY_BACK)
                self._queue(notice, session.desk)
        return await self._receipt(first or notice) | {"replayed": first is not None}

    def _first_use(self, notice: Notice) -> Notice | None:
        """The earlier `send` with this id, unless it was rejected, which frees the id."""
        for earlier in self.history.notices_named(notice.scope, notice.request_id, notice.at):
            deliveries = self.history.deliveries(earlier.token)
            is_over = all(delivery.due is None for delivery in deliveries)
            if earlier.digest and not (is_over and receipts.of(earlier, deliveries)["retry_safe"]):
                return earlier
        return None

    def _queue(self, notice: Notice, desk: str) -> None:
        kinds, most = policy.rate_limit(notice.kind, has_session=bool(notice.session))
        now = self.context.clock()
        if self.history.count_sent(notice.scope, kinds, now - 60, now) >= most:
            self.context.decline(notice, "rate_limited")
        else:
            self.tracker.outbox.open(notice, notice.at, desk)

    async def _receipt(self, notice: Notice) -> Json:
        """Read from the history, since another desktop's worker may be the one that sends."""
        pause = 0.002
        deliveries = self.history.deliveries(notice.token)
        if deliveries[0].desk != self.context.desk:
            Spool(self.context.state, deliveries[0].desk).ring()
        self.tracker.outbox.tick()
        while any(delivery.due is not None for delivery in deliveries):
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, 0.1)
            deliveries = self.history.deliveries(notice.token)
            if pause == 0.1 and self.context.clock() - notice.at > policy.STALE_AFTER:
                return receipts.bare(notice.request_id, *CUT_OFF[:3])
        return receipts.of(notice, deliveries)
