"""Answers the commands and the MCP server, which wait for the reply."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from agent_notify import agents
from agent_notify.core.checks import Check
from agent_notify.core.events import Origin
from agent_notify.core.session import Session, session_key
from agent_notify.store.history import History
from agent_notify.store.sessions import still_open
from agent_notify.system import git, processes
from agent_notify.text import dotted
from agent_notify.worker import notices
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.secrets import Secrets
from agent_notify.worker.sends import Sends
from agent_notify.worker.tracker import Tracker

Json = dict[str, Any]
MOST_CHECKED = 50


class Queries:
    def __init__(
        self,
        history: History,
        preferences: Preferences,
        tracker: Tracker,
        sends: Sends,
        secrets: Secrets,
        login: str,
        clock: Callable[[], float],
    ) -> None:
        self._history, self._preferences, self._tracker = history, preferences, tracker
        self._sends, self._secrets, self._login, self._clock = sends, secrets, login, clock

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
        return await self._sends.send(session, query["fields"], origin)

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
            "navigation": await self._sends.navigation_from(session),
            "completion_hooks": bool(session.updated and grant and not session.helper_role),
        }
