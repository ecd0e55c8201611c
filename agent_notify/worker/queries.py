"""Answers the commands and the MCP server, which wait for the reply."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from agent_notify import agents
from agent_notify.core.checks import Check
from agent_notify.core.events import Origin
from agent_notify.core.session import Session, session_key
from agent_notify.spool.client import ARRIVED, DRAINED_WITHIN, SEEN
from agent_notify.store.history import History
from agent_notify.system import git, processes
from agent_notify.text import dotted
from agent_notify.worker.announcer import notice_for
from agent_notify.worker.intake import Reply
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.secrets import Secrets
from agent_notify.worker.sends import Sends
from agent_notify.worker.sessions import still_open
from agent_notify.worker.tracker import Tracker

Json = dict[str, Any]
MOST_CHECKED = 50


@dataclass
class Queries:
    _history: History
    _preferences: Preferences
    _tracker: Tracker
    _sends: Sends
    _secrets: Secrets
    _login: str
    _clock: Callable[[], float]

    def replies(self) -> dict[str, Reply]:
        return {
            "probe": self._probe,
            ARRIVED: self._note_arrival,
            SEEN: self._mark_seen,
            "checks": self._checks,
            "drain": self._drain,
            "rename": self._rename,
            "identify": self._identify,
            "status": self._status,
            "send": self._send,
            "withdraw": self._withdraw,
        }

    async def _probe(self, query: Json, origin: Origin) -> Json:
        return {"granted": bool(self._preferences.grant(query["agent"], installed=True))}

    async def _note_arrival(self, query: Json, origin: Origin) -> Json:
        for key, wait_id in query["fields"].items():
            self._tracker.note_arrival(key, wait_id)
        return {}

    async def _mark_seen(self, query: Json, origin: Origin) -> Json:
        for key, wait_id in query["fields"].items():
            self._tracker.mark_seen(key, wait_id)
        return {}

    async def _drain(self, query: Json, origin: Origin) -> Json:
        """Reply once no wait is held and no delivery is due."""
        deadline = time.monotonic() + DRAINED_WITHIN
        while time.monotonic() < deadline:
            waits = (session.wait for session in self._tracker.sessions.values())
            is_held = any(wait and not wait.token for wait in waits)
            if not (is_held or self._history.due_deliveries(self._login, self._clock(), [], 1)):
                break
            await asyncio.sleep(0.02)
        return {}

    async def _rename(self, query: Json, origin: Origin) -> Json:
        return {"name": self._tracker.rename(query["fields"]["key"], query["fields"]["name"])}

    async def _identify(self, query: Json, origin: Origin) -> Json:
        session = self._session(query, origin)
        return {"agent": session.agent, "session": session.id} if session.id else {}

    async def _send(self, query: Json, origin: Origin) -> Json:
        return await self._sends.send(self._session(query, origin), query["fields"], origin)

    async def _withdraw(self, query: Json, origin: Origin) -> Json:
        self._sends.withdraw(self._session(query, origin), query["fields"]["request_id"])
        return {}

    def _session(self, query: Json, origin: Origin) -> Session:
        """The session that hooks know, or else one made from what the caller's agent said."""
        processes.complete_ancestors(origin)
        caller = query["caller"]
        cwd = query["cwd"]
        agent = str(caller.get("agent") or "")
        pid = caller.get("pid")
        named = str(caller.get("session") or "")
        # A caller gives its agent's process where the session's id may have gone stale.
        own = self._tracker.watchlist.by_pid.get(pid or 0, {}).values()
        unended = sorted(own, key=lambda each: each.updated)
        if pid and not unended:  # Its hooks may report to another login.
            unended = self._history.unended_sessions()
        hosted = [s for s in unended if (s.agent, s.pid) == (agent, pid) and processes.is_alive(s)]
        known = hosted[-1] if hosted else self._history.session(session_key(agent, named))
        if known and known.id:  # Earlier releases let a machine store a session with no id.
            return known
        session = Session(agent, named, login=self._login, origin=origin, cwd=cwd)
        if named:
            with suppress(TimeoutError):
                session.project, session.branch = git.project_and_branch(cwd)
        session.in_quiet_folder = self._preferences.is_in_a_quiet_folder(session)
        return session

    async def _checks(self, query: Json, origin: Origin) -> Json:
        """What keeps the live sessions, with their own variables, from their remote channels."""
        found: dict[tuple[str, str], Check] = {}
        live = still_open(list(self._tracker.sessions.values()), self._clock())
        for session in [each for each in live if not each.ended][-MOST_CHECKED:]:
            secrets = self._secrets.of(notice_for(session, "info", 0, ""))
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
        return {"checks": list(found.values())}

    async def _status(self, query: Json, origin: Origin) -> Json:
        session = self._session(query, origin)
        grant = self._preferences.grant_of(session)
        snoozes = self._history.snoozes(self._clock())
        ours = [snooze for snooze in snoozes if snooze.scope in ("", session.key)]
        snooze = max(ours, key=lambda snooze: (snooze.everything, snooze.until), default=None)
        return {
            "agent": session.agent or None,
            "session": session.id or None,
            "channels": [channel.name for channel in self._preferences.granted(session)],
            "snooze": snooze and {"until": snooze.until, "all": snooze.everything},
            "navigation": await self._sends.navigation_from(session),
            "completion_hooks": bool(session.updated and grant and not session.helper_role),
        }
