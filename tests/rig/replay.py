"""The worker's real pipeline and history on a clock that a test moves, with no desktop."""

import asyncio
import contextlib
import json
import os

from agent_notify import agents
from agent_notify.model import Event, Origin, Outcome
from agent_notify.worker.context import Context
from agent_notify.worker.courier import Courier
from agent_notify.worker.outbox import Outbox
from agent_notify.worker.places import Places
from agent_notify.worker.screen import Screen
from agent_notify.worker.tasks import Tasks
from agent_notify.worker.tracker import Tracker

START = 1_800_000_000.0
PID = 2**22 + 1  # No process has it, so a session with it is never found dead.


def write_status(replay, **status):
    """Claude Code's status file for the process PID, written at the replay's time."""
    path = replay.home.write(f".claude/sessions/{PID}.json", json.dumps(status))
    os.utime(path, (replay.now, replay.now))


class Board:
    """Takes the place of a desktop backend."""

    def __init__(self):
        self.shown, self.showing, self.refusal = [], {}, None

    async def ready(self):
        return self.refusal

    async def show(self, message, clickable):
        self.shown.append(message)
        self.showing[message.token] = message
        return Outcome("submitted", "shown", handle=message.token)

    async def withdraw(self, handle):
        del self.showing[handle]


class Replay:
    def __init__(self, home):
        self.home, self.now, self.board = home, START, Board()
        self.loop = asyncio.new_event_loop()
        self.faults = []
        self.restart()

    def restart(self):
        """Forgets all that a killed worker would."""
        with contextlib.suppress(AttributeError):
            self.history.db.close()
        context = Context(self.home.state, "desk", self.home.settings_file, lambda: self.now)
        self.history, self.tasks = context.history, Tasks(self.faults.append)
        self.screen = Screen(context, Places(context, self.tasks), self.board)
        self.outbox = Outbox(context, self.tasks, Courier(context, self.screen).carry)
        self.tracker = Tracker(context, self.outbox)

    @property
    def kinds(self):
        return [message.kind for message in self.board.shown]

    @property
    def reasons(self):
        notices = self.history.latest_notices(1000)
        return [self.history.deliveries(notice.token)[0].reason for notice in notices]

    def hook(self, agent, payload, ancestors=(), **changes):
        if fields := agents.reduce(agent, payload):
            self.event(Event(**fields | {"at": self.now} | changes), ancestors)

    def event(self, event, ancestors=()):
        with self.history.transaction():
            self.tracker.take(event, Origin(ancestors=list(ancestors)), installed=False)

    def wait(self, seconds):
        self.loop.run_until_complete(self._until(self.now + seconds))
        assert not self.faults

    async def _until(self, end):
        while True:
            times = [self.tracker.tick(), self.outbox.tick()]
            if self.tasks.running:
                await asyncio.wait(self.tasks.running)
                assert not self.faults
            elif self.now >= end:
                return
            else:
                self.now = min([end, *(max(due, self.now + 0.001) for due in times if due)])

    def close(self):
        self.history.db.close()
        self.loop.run_until_complete(self.loop.shutdown_default_executor())
        self.loop.close()
