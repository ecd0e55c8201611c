"""The whole pipeline: spool → tracker (waits) → outbox → courier (policy, wording) → channels."""

import asyncio
import logging
import os
import sqlite3
import time
from pathlib import Path
from typing import TYPE_CHECKING

import agent_notify
from agent_notify import paths
from agent_notify.channels import desktop, remote
from agent_notify.session import Session
from agent_notify.spool import Spool
from agent_notify.store import database
from agent_notify.worker import intake
from agent_notify.worker.context import Context, stamp
from agent_notify.worker.courier import Courier
from agent_notify.worker.outbox import Outbox
from agent_notify.worker.places import Places
from agent_notify.worker.requests import Requests
from agent_notify.worker.screen import Screen
from agent_notify.worker.tasks import Tasks
from agent_notify.worker.tracker import Tracker, notice_from

if TYPE_CHECKING:
    from agent_notify.worker.mail import Mail

CODE = Path(agent_notify.__file__)
LOOK_EVERY = 2.0  # For what rings no bell: an upgrade, a purge, a change of the clock.
TIDY_EVERY = 3600.0


class Worker:
    def __init__(self, context: Context, queue: Spool, linger: float) -> None:
        self.context, self.queue, self.linger = context, queue, linger
        self.tasks = Tasks(self._on_error)
        places = Places(context, self.tasks)
        self.backend = desktop.connect(context.state, self._on_click)
        self.screen = Screen(context, places, self.backend)
        self.outbox = Outbox(context, self.tasks, Courier(context, self.screen).carry)
        self.tracker = Tracker(context, self.outbox)
        requests = Requests(context, self.tracker, self.screen)
        self.intake = intake.Intake(context, self.tracker, requests)
        self._code = stamp(CODE)
        self._record: object = None
        self._fault: BaseException | None = None
        self._mail: Mail | None = None
        self._chores: asyncio.Task[None] | None = None
        self._needed = time.monotonic()
        self._offset = time.time() - time.monotonic()
        self._next_tidy = time.monotonic() + min(linger, 1.5)

    async def run(self) -> bool:
        """Work until nothing is showing or due. Return whether to start afresh on new code."""
        try:
            while os.path.isdir(self.queue.records) and stamp(CODE) == self._code:
                due = self._step()
                now = time.monotonic()
                if due is not None or self.tasks.running or self.backend.showing():
                    self._needed = now
                elif now - self._needed >= self.linger:
                    return False
                pause = LOOK_EVERY if due is None else due - self.context.clock()
                await self.tasks.sleep(max(0, min(pause, LOOK_EVERY, self.linger)))
            if not os.path.isdir(self.queue.records):  # Purged.
                self.tracker.let_go(of_all=True)
                self.outbox.tick()
            return True
        finally:
            if self.tasks.running:
                await asyncio.wait(self.tasks.running, timeout=15)
            await self.backend.close()

    def _step(self) -> float | None:
        if self._fault:
            raise self._fault
        self._follow_clock()
        if self._record != (record := stamp(self.context.state / paths.RECORD)):
            self._record = record
            self.tracker.let_go(of_all=False)
        if pending := self.queue.pending():
            self._needed = time.monotonic()
            self.intake.take(pending)
        times = [self.tracker.tick(), self._tick_mail(), self.outbox.tick(), self._tick_chores()]
        self.tracker.mind_the_gates()
        if time.monotonic() >= self._next_tidy:
            self._next_tidy = time.monotonic() + TIDY_EVERY
            self.tracker.end_the_lapsed()
            self.context.history.prune(self.context.clock())
            intake.sweep(self.queue, self.context.clock())
        return min((due for due in times if due is not None), default=None)

    def _follow_clock(self) -> None:
        offset = time.time() - time.monotonic()
        if self._offset - offset > 1:
            self.outbox.rewind(self._offset - offset)
        self._offset = offset

    def _tick_mail(self) -> float | None:
        if not self._mail and (self.context.state / "inbox.db").exists():
            from agent_notify.worker.mail import Mail

            self._mail = Mail(self.context.state, self.context.desk, self._tell_of_mail)
        history = self.context.history
        return self._mail.tick(self.context.clock(), history.sessions) if self._mail else None

    def _tell_of_mail(self, session: Session, title: str, request_id: str) -> None:
        notice = notice_from(session, "attention", self.context.clock(), request_id)
        notice.title = title
        with self.context.history.transaction():
            if self.context.history.is_new(session.key, request_id, notice.at):
                self.outbox.open(notice, notice.at)

    def _tick_chores(self) -> float | None:
        if self._chores and not self._chores.done():
            return None
        due = remote.next_chore(self.context.state)
        if due is None or due > self.context.clock():
            return due
        chores = remote.do_chores(self.context.settings(""), self.context.state)
        self._chores = self.tasks.start(chores)
        return None

    def _on_click(self, token: str) -> None:
        self.tasks.start(self.screen.places.go_to(token))

    def _on_error(self, error: BaseException) -> None:
        if isinstance(error, sqlite3.Error) and database.is_corrupt(error):
            self._fault = error
        else:
            logging.error("A task failed", exc_info=error)
