"""On a desktop: makes sessions and notices of what machines report, as if it had happened here."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from agent_notify import terminals
from agent_notify.core.events import Event
from agent_notify.core.notices import CATEGORIES, NEVER, Notice
from agent_notify.core.session import Session
from agent_notify.core.terminal import FarEnd
from agent_notify.relay.pairings import Pairing
from agent_notify.relay.phones import Muting
from agent_notify.relay.wire import Item
from agent_notify.store.history import History
from agent_notify.worker.announcer import notice_for
from agent_notify.worker.locator import Locator
from agent_notify.worker.log import Log, new_token
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.scheduler import Scheduler
from agent_notify.worker.tracker import Tracker

STILL_SHOWN_FOR = 5.0  # A machine does not report that the pane of a finish has been left.


@dataclass
class Mirror:
    """Its methods run inside a transaction."""

    _history: History
    _preferences: Preferences
    _tracker: Tracker
    _scheduler: Scheduler
    _locator: Locator
    _muting: Muting
    _log: Log
    _clock: Callable[[], float]

    def open(self, pairing: Pairing, item: Item, at: float, is_missed: bool) -> str:
        """Take in a wait that began at `at` by our clock. Return the key of its session."""
        session = self._session(pairing, item)
        if _holds(session, item.id) and not session.unreachable:
            return session.key
        session.ended = False
        session.unreachable = False
        session.began = at - item.length if item.length else None
        session.updated = self._clock()
        if item.is_blocked:
            events = [Event("request_opened", at, key=item.id)]
        else:
            events = [Event("turn_ended", at, id=item.id, cause=item.cause)]
        first = events[0]
        first.kind = item.kind
        first.title = item.title
        first.text = item.text
        first.alone = True
        first.missed_until = self._clock() if is_missed else 0
        session.headless = item.headless and not item.is_blocked
        if item.ended and not item.is_blocked:
            events.append(Event("session_ended", self._clock()))
        self._tracker.mirror(session, events)
        if item.told and session.wait:
            self._tracker.mirror(session, [Event("seen", at, key=session.wait.id)])
        self._locate(pairing, item, session.key, at)
        self._muting.follow(pairing.machine, item.id, session)
        return session.key

    def note_hidden(self, key: str) -> None:
        """The session's pane is not the one that its client shows."""
        if self._history.terminal(key).shown_until:
            self._locator.start(key, "hidden", lambda previous: replace(previous, shown_until=0))

    def close(self, key: str, wait: str, is_unreachable: bool = False) -> None:
        session = self._stored(key)
        if not session or not (_holds(session, wait) or session.unreachable):
            return
        session.unreachable = is_unreachable
        event = Event("relay_lapsed" if is_unreachable else "relay_closed", self._clock())
        self._tracker.mirror(session, [event])

    def close_all_but(self, keys: set[str]) -> None:
        for session in list(self._tracker.sessions.values()):
            if session.host and not session.ended and session.key not in keys:
                self._tracker.mirror(session, [Event("relay_closed", self._clock())])

    def tell(self, pairing: Pairing, item: Item, at: float) -> None:
        """Pass on what was sent with `send`, once."""
        session = self._session(pairing, item)
        now = self._clock()
        if item.kind not in CATEGORIES or not self._history.is_new(pairing.machine, item.id, now):
            return
        notice = notice_for(session, item.kind, at, item.id)
        notice.title = item.title.replace("\n", " ")
        notice.text = item.text
        notice.terminal = notice.token
        self._locate(pairing, item, notice.token, at)
        if self._scheduler.is_rate_limited(notice, now):
            self._log.problem_hourly(f"{pairing.name} sends too much, and some was dropped.")
        else:
            self._scheduler.add(notice, at)

    def warn(self, pairing: Pairing, title: str, occasion: str) -> None:
        """Tell the user of trouble with the relay, once for each occasion."""
        now = self._clock()
        if self._history.is_new(pairing.machine, occasion, now):
            notice = Notice(new_token(), now, "attention", host=pairing.name, title=title)
            notice.navigation = "disabled"
            self._scheduler.add(notice, now)

    def _locate(self, pairing: Pairing, item: Item, name: str, at: float) -> None:
        far_end = FarEnd(
            name=pairing.name,
            machine=pairing.machine,
            wait=item.id,
            where=item.where,
            connection=item.connection,
            mark=item.mark,
            shown=item.shown,
        )
        if item.shown == "always" or (item.shown and item.is_blocked):
            until = NEVER
        elif item.shown:
            until = at + STILL_SHOWN_FOR
        else:
            until = 0
        self._locator.start(name, "report", lambda previous: terminals.holder_of(far_end, until))

    def _session(self, pairing: Pairing, item: Item) -> Session:
        fresh = Session(item.agent or "Agent", item.session and f"{item.session}@{pairing.name}")
        session = (self._stored(fresh.key) if fresh.id else None) or fresh
        session.host = pairing.name
        session.is_pushed = item.pushed
        session.neutral = True
        # A finish is over once it is seen, since nothing more need be heard of its session.
        session.one_shot = True
        session.project = item.project
        session.branch = item.branch
        session.given_name = session.given_name or item.name
        session.wants_title = self._preferences.shows(session, "title")
        return session

    def _stored(self, key: str) -> Session | None:
        return self._tracker.sessions.get(key) or self._history.session(key)


def _holds(session: Session, wait: str) -> bool:
    return wait in session.requests or bool(session.wait and session.wait.id == wait)
