"""The worker's real pipeline and history on a clock that a test moves, with no desktop."""

import asyncio
import json
import os

from agent_notify import agents
from agent_notify.channels.desktop import Backend
from agent_notify.core.events import Event, Origin
from agent_notify.core.notices import Outcome
from agent_notify.spool.records import Spool
from agent_notify.worker.pipeline import Pipeline

START = 1_800_000_000.0
PID = 2**22 + 1  # No process has it, so a session with it is never found dead.


def write_status(replay, **status):
    """Claude Code's status file for the process PID, written at the replay's time."""
    path = replay.home.write(f".claude/sessions/{PID}.json", json.dumps(status))
    os.utime(path, (replay.now, replay.now))


class Board(Backend):
    """Takes the place of a desktop backend."""

    def __init__(self):
        self.shown, self.on_screen, self.refusal = [], {}, None

    async def ready(self):
        return self.refusal

    async def show(self, alert, clickable):
        self.shown.append(alert)
        self.on_screen[alert.token] = alert
        return Outcome("submitted", "shown", handle=alert.token)

    async def withdraw(self, handle):
        del self.on_screen[handle]
        return True


class Replay:
    def __init__(self, home):
        self.home, self.now, self.board = home, START, Board()
        self.loop = asyncio.new_event_loop()
        self.spool = Spool(home.state, "login")
        self.spool.prepare()
        self._start()

    def _start(self):
        self.pipeline = Pipeline(self.spool, lambda *_: self.board, lambda: self.now)
        self.history = self.pipeline.history

    def restart(self):
        """Forgets all that a killed worker would."""
        self.history.db.close()
        self._start()

    @property
    def kinds(self):
        return [alert.kind for alert in self.board.shown]

    @property
    def reasons(self):
        notices = self.history.latest_notices(1000)
        return [self.history.deliveries(notice.token)[0].reason for notice in notices]

    def hook(self, agent, payload, ancestors=(), **changes):
        if fields := agents.named(agent).reduce(payload):
            self.event(Event(**fields | {"at": self.now} | changes), ancestors)

    def event(self, event, ancestors=()):
        self.pipeline.preferences.refresh()
        self.pipeline.tracker.take(event, Origin(ancestors=list(ancestors)), installed=False)

    def wait(self, seconds):
        self.loop.run_until_complete(self._until(self.now + seconds))

    async def _until(self, end):
        while True:
            due = self.pipeline.step()
            if self.pipeline.tasks.running:
                await asyncio.gather(*self.pipeline.tasks.running)
            elif self.now >= end:
                return
            else:
                self.now = end if due is None else min(end, max(due, self.now + 0.001))

    def close(self):
        self.history.db.close()
        self.loop.run_until_complete(self.loop.shutdown_default_executor())
        self.loop.close()
