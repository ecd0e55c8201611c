"""Builds the worker's parts, and lists the stages that every step runs, in order."""

import logging
import sqlite3
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Protocol

from agent_notify.answering.buttons import DESKTOP, Buttons
from agent_notify.answering.open_requests import OpenRequests
from agent_notify.answering.phones import Phones
from agent_notify.answering.queries import AnswerQueries
from agent_notify.answering.renewals import Renewals
from agent_notify.answering.rules import in_full
from agent_notify.channels import desktop
from agent_notify.channels.command import CommandChannel
from agent_notify.channels.desktop.banners import Banners
from agent_notify.channels.expo.tickets import Fetcher
from agent_notify.inbox import flags
from agent_notify.inbox.follow_up import FollowUp
from agent_notify.peek.alerts import Excerpts
from agent_notify.relay import clicks, pairings
from agent_notify.relay.channel import RelayingDesktop
from agent_notify.relay.follower import DesktopFollower
from agent_notify.relay.mirror import Mirror
from agent_notify.relay.phones import Muting, OwnPhones
from agent_notify.relay.receiver import Receiver
from agent_notify.relay.sender import Sender
from agent_notify.spool.records import Spool
from agent_notify.store.history import History
from agent_notify.system.threads import in_thread
from agent_notify.worker.announcer import Announcer
from agent_notify.worker.backlog import Backlog
from agent_notify.worker.dispatcher import Dispatcher, Unsaved
from agent_notify.worker.intake import SpoolIntake, Superseded
from agent_notify.worker.locator import Locator
from agent_notify.worker.log import Log
from agent_notify.worker.panes import PaneWatcher
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.queries import Queries
from agent_notify.worker.reactions import BannerIntake
from agent_notify.worker.scheduler import Scheduler
from agent_notify.worker.secrets import Secrets
from agent_notify.worker.sends import Sends
from agent_notify.worker.signs import WindowSigns
from agent_notify.worker.tasks import Tasks
from agent_notify.worker.tracker import Tracker
from agent_notify.worker.upkeep import Markers, Upkeep
from agent_notify.wrap.twins import Twins

Connect = Callable[[Path, desktop.OnReaction], desktop.Backend]


class Stage(Protocol):
    def tick(self, now: float) -> float | None:
        """Do what is due without blocking, and return when something next is."""


class Source(Stage, Protocol):
    def needs_the_worker(self) -> bool:
        """Whether the worker must stay although nothing is due."""


class Listener(Source, Protocol):
    def close(self) -> None:
        """End its standing connections."""


class Pipeline:
    def __init__(
        self,
        spool: Spool,
        connect: Connect = desktop.connect,
        clock: Callable[[], float] = time.time,
        unsaved: Unsaved | None = None,
    ) -> None:
        state = Path(spool.state)
        login = spool.login
        self._clock = clock
        self._reactions: deque[desktop.Reaction] = deque()
        self.history = history = History(state)
        self.tasks = tasks = Tasks()
        self.banners = banners = Banners(connect(state, self._on_reaction))
        log = Log(history, login, clock)
        locator = Locator(history, tasks, clock)
        secrets = Secrets(history, lambda: self.preferences.settings().network, log)

        # On a paired machine the desktop channel leads to the relay, so its sender comes first.
        current_pairings = pairings.CurrentPairings(state, log)
        phones = OwnPhones(lambda: self.preferences, current_pairings, secrets)
        folder = Path(spool.folder)
        sender = Sender(history, folder, current_pairings, secrets, phones.exist, log, tasks, clock)
        desktop_channel = partial(
            RelayingDesktop, banners=banners, sender=sender, history=history, phones=phones
        )
        command = partial(CommandChannel, start=tasks.start, complain=log.problem)

        self.preferences = preferences = Preferences(state, desktop_channel, command, log)
        self._scheduler = scheduler = Scheduler(history, preferences, login, clock)
        announcer = Announcer(history, preferences, scheduler, log, clock)
        tracker = Tracker(history, preferences, announcer, log, login, spool.pending, clock)
        self.tracker = tracker
        sends = Sends(history, preferences, scheduler, locator, secrets, log, login, tasks, clock)
        queries = Queries(history, preferences, tracker, sends, secrets, login, clock)

        muting = Muting(history, preferences, current_pairings, secrets, tasks)
        muting.resume(list(tracker.sessions.values()))
        mirror = Mirror(history, preferences, tracker, scheduler, locator, muting, log, clock)
        twins = Twins(tracker, history, log, clock)
        follow_up = FollowUp(history, scheduler, login, clock)
        self.requests = requests = OpenRequests(tracker, preferences, log, tasks, clock)
        renewals = Renewals(history, tracker, log, clock)
        self.buttons = buttons = Buttons(history, requests, renewals, locator, log, tasks, clock)
        replies = queries.replies() | AnswerQueries(requests, buttons, tracker).replies()
        receiver = Receiver(history, current_pairings, mirror, secrets, log, tasks, login)
        replies["hearing"] = receiver.say_if_deaf
        self._listeners: list[Listener] = [
            Phones(buttons, secrets, log, tasks),
            receiver,
            DesktopFollower(history, sender, tracker, locator, secrets, log, tasks),
        ]

        reactions = BannerIntake(
            self._reactions,
            banners,
            history,
            tracker,
            scheduler,
            locator,
            tasks,
            login,
            lambda terminal, token: in_thread(
                clicks.go_to, state, terminal, token, secrets.network()
            ),
            partial(clicks.way_there, state),
            partial(buttons.press, channel=DESKTOP),
            buttons.note_taken_down,
            clock,
        )
        replies["failed_click"] = reactions.take_failed_click
        self._sources: list[Source] = [
            SpoolIntake(
                spool,
                history,
                twins.take,
                locator,
                secrets,
                log,
                tasks,
                replies,
                requests.note,
                follow_up.withdraw,
            ),
            reactions,
            *self._listeners,
        ]
        unsaved = {} if unsaved is None else unsaved
        complete = phones.naming_the_machine(Excerpts(tracker, in_full, buttons.add).add)
        self.dispatcher = Dispatcher(
            history, preferences, locator, secrets, complete, unsaved, clock
        )
        self._signs = WindowSigns(tracker, preferences, locator, tasks)
        self._backlog = Backlog(history, self.dispatcher, tasks, login)
        listening_logins = partial(pairings.listening_logins, state)
        self._stages: list[Stage] = [
            Upkeep(history, preferences, scheduler, tracker, spool, listening_logins),
            *self._sources,
            twins,
            tracker,
            requests,
            buttons,
            renewals,
            PaneWatcher(tracker, locator, tasks, clock),
            self._signs,
            muting,
            follow_up,
            scheduler,
            self._backlog,
            sender,
            Fetcher(state, lambda: preferences.settings().push, secrets.shared, tasks.start),
            Markers(history, tracker, partial(flags.is_any_new, spool.state)),
        ]

    def step(self) -> float | None:
        """Run each stage once, and return when the next step is due."""
        self.tasks.raise_fatal_error()
        times = [self._run(stage) for stage in self._stages]
        return min((due for due in times if due is not None), default=None)

    def is_busy(self) -> bool:
        needing = [*self._sources, self.requests]
        return bool(self.tasks.running) or any(each.needs_the_worker() for each in needing)

    def has_buttons_out(self) -> bool:
        return bool(self.buttons.channels())

    def withdraw_everything(self) -> None:
        self.tracker.end(self.tracker.sessions.values(), quit=True)
        self._signs.tick(self._clock())
        self._scheduler.tick(self._clock())
        self._backlog.tick(self._clock())

    async def aclose(self) -> None:
        self.requests.close()
        for listener in self._listeners:
            listener.close()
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
