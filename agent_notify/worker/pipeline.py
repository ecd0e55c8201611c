"""Builds the worker's parts, and lists the stages that every step runs, in order."""

import logging
import sqlite3
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Protocol

from agent_notify.channels import desktop
from agent_notify.channels.desktop.banners import Banners
from agent_notify.spool.records import Spool
from agent_notify.store.history import History
from agent_notify.worker.announcer import Announcer
from agent_notify.worker.answering.answerables import Answerables
from agent_notify.worker.answering.buttons import Buttons
from agent_notify.worker.answering.phones import Phones
from agent_notify.worker.answering.queries import AnswerQueries
from agent_notify.worker.backlog import Backlog
from agent_notify.worker.dispatcher import Dispatcher
from agent_notify.worker.expo_tickets import ExpoTickets
from agent_notify.worker.locator import Locator
from agent_notify.worker.log import Log
from agent_notify.worker.markers import Markers
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.queries import Queries
from agent_notify.worker.relay.attendant import Attendant
from agent_notify.worker.relay.channel import RelayingDesktop
from agent_notify.worker.relay.listener import Listener
from agent_notify.worker.relay.mirror import Mirror
from agent_notify.worker.relay.outbox import Outbox
from agent_notify.worker.relay.paired import Paired
from agent_notify.worker.scheduler import Scheduler
from agent_notify.worker.secrets import Secrets
from agent_notify.worker.sends import Sends
from agent_notify.worker.sources.reactions import ReactionSource
from agent_notify.worker.sources.spool import SpoolSource, Superseded
from agent_notify.worker.tasks import Tasks
from agent_notify.worker.tracker import Tracker
from agent_notify.worker.unread import UnreadMessages
from agent_notify.worker.upkeep import Upkeep
from agent_notify.worker.visits import Visits

Connect = Callable[[Path, desktop.OnReaction], desktop.Backend]


class Stage(Protocol):
    def tick(self, now: float) -> float | None:
        """Do what is due without blocking, and return when something next is."""


class Source(Stage, Protocol):
    def needs_the_worker(self) -> bool:
        """Whether the worker must stay although nothing is due."""


class Pipeline:
    def __init__(
        self,
        spool: Spool,
        connect: Connect = desktop.connect,
        clock: Callable[[], float] = time.time,
    ) -> None:
        state, login = Path(spool.state), spool.login
        self._clock = clock
        self._reactions: deque[desktop.Reaction] = deque()
        self.history = history = History(state)
        self.tasks = tasks = Tasks()
        self.banners = banners = Banners(connect(state, self._on_reaction))
        log = Log(history, login, clock)
        locator, secrets = Locator(history, tasks, clock), Secrets(history)
        paired = Paired(state, log)
        outbox = Outbox(Path(spool.folder), paired, secrets, log, tasks, clock)
        desktop_channel = partial(RelayingDesktop, banners=banners, outbox=outbox, history=history)
        self.preferences = preferences = Preferences(state, desktop_channel, log)
        scheduler = Scheduler(history, preferences, login)
        announcer = Announcer(history, preferences, scheduler, log, clock)
        self.tracker = tracker = Tracker(history, preferences, announcer, log, login, clock)
        sends = Sends(
            history, preferences, scheduler, locator, secrets, log, login, tasks.wake, clock
        )
        queries = Queries(history, preferences, tracker, sends, secrets, login, clock)
        unread = UnreadMessages(history, scheduler, login, clock)
        mirror = Mirror(history, preferences, tracker, scheduler, locator, log, clock)
        self.answerables = answerables = Answerables(tracker, preferences, log, tasks, clock)
        phones = Phones(answerables, log, tasks)

        self._sources: list[Source] = [
            SpoolSource(
                spool,
                history,
                tracker,
                queries,
                AnswerQueries(answerables, tracker),
                answerables,
                unread,
                locator,
                secrets,
                log,
                tasks,
            ),
            ReactionSource(
                self._reactions, banners, history, tracker, answerables, locator, secrets, tasks
            ),
            phones,
            Listener(history, paired, mirror, secrets, log, tasks, login),
            Attendant(outbox, tracker, locator, secrets, tasks),
        ]
        buttons = Buttons(history, answerables, phones)
        dispatcher = Dispatcher(history, preferences, locator, secrets, buttons, clock)
        self._backlog = Backlog(history, dispatcher, tasks, login)
        self._stages: list[Stage] = [
            Upkeep(history, preferences, scheduler, tracker, spool),
            *self._sources,
            tracker,
            answerables,
            Visits(tracker, locator, tasks, clock),
            unread,
            self._backlog,
            outbox,
            ExpoTickets(state, preferences, secrets, tasks),
            Markers(history, tracker),
        ]

    def step(self) -> float | None:
        """Run each stage once, and return when the next step is due."""
        self.tasks.raise_fatal_error()
        times = [self._run(stage) for stage in self._stages]
        return min((due for due in times if due is not None), default=None)

    def is_busy(self) -> bool:
        keepers = [*self._sources, self.answerables]
        return bool(self.tasks.running) or any(each.needs_the_worker() for each in keepers)

    def withdraw_everything(self) -> None:
        self.tracker.end(self.tracker.sessions.values(), quit=True)
        self._backlog.tick(self._clock())

    async def aclose(self) -> None:
        self.answerables.close()
        await self.tasks.finish()
        await self.banners.close()
        self.history.db.close()

    def _run(self, stage: Stage) -> float | None:
        """A fault in one stage stops no other. One in the history is the worker's to deal with."""
        try:
            return stage.tick(self._clock())
        except (sqlite3.Error, Superseded):
            raise
        except Exception:
            logging.exception("%s failed", type(stage).__name__)
            return None

    def _on_reaction(self, reaction: desktop.Reaction) -> None:
        self._reactions.append(reaction)
        self.tasks.wake()
