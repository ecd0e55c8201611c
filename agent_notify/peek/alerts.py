"""Puts the start of what `peek` reads on the alerts of a channel whose `detail` is "message"."""

import asyncio
from copy import copy
from dataclasses import dataclass

from agent_notify.channels.base import Channel
from agent_notify.core.notices import Alert, Notice
from agent_notify.peek import reading
from agent_notify.system.threads import in_thread
from agent_notify.worker.dispatcher import Complete
from agent_notify.worker.tracker import Tracker

RECORD_LAGS = 0.5  # An agent may write its record this long after its hook has run.


@dataclass
class Excerpts:
    _tracker: Tracker
    _word: reading.Word
    _then: Complete  # A request that can be answered takes the place of the excerpt.

    async def add(self, alert: Alert, notice: Notice, channel: Channel, detail: str) -> Alert:
        if detail == "message" and (text := await self._read(notice)):
            excerpt = " ".join(text.split())
            room = channel.rules.room
            excerpt = excerpt if len(excerpt) <= room else f"{excerpt[: room - 1]}…"
            lines = [line for line in alert.body.split("\n") if line != notice.text]
            alert = alert._replace(body="\n".join(filter(None, [*lines, excerpt])))
        return await self._then(alert, notice, channel, detail)

    async def _read(self, notice: Notice) -> str:
        session = self._tracker.sessions.get(notice.session_key)
        # The record of a session that has gone on is about something else.
        if not (session and session.wait and session.wait.token == notice.token):
            return ""
        found = await in_thread(reading.from_the_agent, copy(session), self._word)
        is_complete = found and (found.source == "request" or not notice.is_blocked)
        if not (is_complete or session.neutral or session.host):
            await asyncio.sleep(RECORD_LAGS)
            found = await in_thread(reading.from_the_agent, copy(session), self._word)
        return found.text if found else ""
