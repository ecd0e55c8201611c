"""Puts a request's text and buttons on its alerts, and takes what is pressed."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

from agent_notify import terminals
from agent_notify.answering import rules
from agent_notify.answering.open_requests import ANSWERED, SENT, OpenRequest, OpenRequests
from agent_notify.answering.renewals import Renewals
from agent_notify.answering.rules import Place
from agent_notify.channels.base import Channel
from agent_notify.core import wording
from agent_notify.core.clock import has_passed
from agent_notify.core.notices import SHOWING_REQUESTS, Alert, Notice, Outcome
from agent_notify.core.offers import Button
from agent_notify.core.session import Session, remember
from agent_notify.store.history import History
from agent_notify.system.threads import in_thread
from agent_notify.worker.locator import Locator
from agent_notify.worker.log import Log
from agent_notify.worker.tasks import Tasks

DESKTOP = "desktop"
LOCK_SEEN_WITHIN = 3.0
CHECK_LASTS = 600.0  # A channel's buttons are checked no more often than this.
LOCKED = Outcome("rejected", "locked", "The screen was locked, so nothing was done.")
DID_NOTHING = "Your answer did nothing, and it still waits."
UNCONFIRMED = "Your answer was not confirmed, so it may still wait."


@dataclass
class Offered:
    """One request on one channel's alert."""

    request: OpenRequest
    channel: Channel
    shows_text: bool = False
    tokens: dict[str, str] = field(default_factory=dict, repr=False)  # The key is the choice.


@dataclass
class Buttons:
    _history: History
    _requests: OpenRequests
    _renewals: Renewals
    _locator: Locator
    _log: Log
    _tasks: Tasks
    _clock: Callable[[], float]

    def __post_init__(self) -> None:
        # The key is a session's key and a channel.
        self._offered: dict[tuple[str, str], Offered] = {}
        # The key is the latest tokens that were never pressed.
        self._spent: dict[str, Offered] = {}
        # This is when each channel's buttons were found to work.
        self._checked_at: dict[str, float] = {}
        self._lock_seen_at = 0.0

    async def add(self, alert: Alert, notice: Notice, channel: Channel, detail: str) -> Alert:
        """The alert with its request and buttons, as far as the channel can safely show them."""
        level = channel.rules.answer if channel.has_buttons() else "off"
        if notice.is_blocked and (level != "off" or channel.rules.detail in SHOWING_REQUESTS):
            place = Place(channel.rules.room if detail in SHOWING_REQUESTS else 0, level)
            alert = await self._with_request(alert, notice, channel, place)
        return self._renewals.with_note(alert, notice, channel.name)

    async def press(self, token: str, channel: str) -> tuple[Outcome, bool] | None:
        """What became of it, and whether its alert is to come again and say so.

        It is None for a token that this channel never had, or that was pressed before.
        """
        live = self._holder_of(token)
        offered = live or self._spent.get(token)
        if not offered or offered.channel.name != channel:
            return None
        choice = next(choice for choice, its in offered.tokens.items() if its == token)
        del offered.tokens[choice]
        self._spent.pop(token, None)
        request = offered.request
        if not live:
            outcome = self._requests.refuse_as_closed(request, channel)
        elif channel == DESKTOP and await self._is_locked(request.session):
            outcome = self._requests.refuse(request.session, channel, LOCKED)
        else:
            outcome = await self._requests.answer(request, choice, channel)
        return outcome, self.after_answer(request, outcome, pressed_on=channel)

    def after_answer(self, request: OpenRequest, outcome: Outcome, pressed_on: str = "") -> bool:
        """A press takes its alert away, and an answer spends every button of its request.

        If the request is still open, those alerts are to come again. Return whether it is.
        """
        session = request.session
        notice = self._renewals.notice_of(session)
        if outcome is ANSWERED or not notice or request.request not in session.open_requests:
            return False
        spent = [] if self._requests.is_open(request) else notice.buttons_on or []
        note = UNCONFIRMED if outcome is SENT else DID_NOTHING
        for channel in {*spent, pressed_on} - {""}:
            self._renewals.add(session, request.request.id, channel, note)
        return True

    def note_taken_down(self, notice: Notice) -> None:
        """The user has closed this banner or clicked it, so it is not to come again."""
        if notice.is_blocked and not notice.closed:
            self._spend(notice.session_key, DESKTOP)
            self._record(notice.token, DESKTOP, is_bound=False, has_buttons=False)

    def channels(self) -> list[Channel]:
        """The channel of each alert that has live buttons."""
        return [each.channel for each in self._offered.values() if each.tokens]

    def is_live(self, token: str) -> bool:
        """Another thread may ask this, so it goes through copies."""
        return any(token in list(each.tokens.values()) for each in list(self._offered.values()))

    def tick(self, now: float) -> float | None:
        for (session_key, channel), offered in list(self._offered.items()):
            if not self._requests.is_open(offered.request):
                self._spend(session_key, channel)
        watched = [
            each
            for each in self._offered.values()
            if each.channel.name == DESKTOP and each.channel.rules.detail in SHOWING_REQUESTS
        ]
        if not watched:
            return None
        if has_passed(LOCK_SEEN_WITHIN, self._lock_seen_at, now):
            self._lock_seen_at = now
            self._tasks.start(self._follow_the_lock(watched))
        return self._lock_seen_at + LOCK_SEEN_WITHIN

    async def _with_request(
        self, alert: Alert, notice: Notice, channel: Channel, place: Place
    ) -> Alert:
        found = await self._requests.of(notice.session_key)
        # With several open, a person could not be sure which one a button is for.
        if len(found) != 1 or not found[0].is_alone or found[0].request.id != notice.request_id:
            self._spend(notice.session_key, channel.name)
            self._record(notice.token, channel.name, is_bound=False, has_buttons=False)
            return alert
        request = found[0]
        if place.level != "off" and not await self._can_be_heard(channel):
            place = place._replace(level="off")
        shown = request.shown_in(place)
        offered = self._offer(request, channel)
        offered.shows_text = place.room > 0
        # A token is kept for the next try, but only for as long as its choice is on offer.
        offered.tokens = {
            choice: offered.tokens.get(choice) or os.urandom(16).hex() for choice in shown.choices
        }
        buttons = tuple(
            Button(rules.label_of(request.route.offer, choice), token)
            for choice, token in offered.tokens.items()
        )
        self._record(notice.token, channel.name, bool(buttons or shown.text), bool(buttons))
        name = wording.session_name(notice)
        if shown.text:  # The request comes first, so that nothing can push it out of sight.
            alert = alert._replace(body=f"{shown.text}\n{name}".rstrip())
        return alert._replace(buttons=buttons, session_name=name if alert.body else "")

    async def _can_be_heard(self, channel: Channel) -> bool:
        checked_at = self._checked_at.get(channel.name, 0.0)
        if not has_passed(CHECK_LASTS, checked_at, self._clock()):
            return True
        if fault := await channel.fault_of_buttons():
            self._log.problem_hourly(f"Alerts on {channel.name} have no buttons. {fault}")
            return False
        self._checked_at[channel.name] = self._clock()
        return True

    def _offer(self, request: OpenRequest, channel: Channel) -> Offered:
        where = (request.session.key, channel.name)
        if where in self._offered and self._offered[where].request is not request:
            self._spend(*where)
        return self._offered.setdefault(where, Offered(request, channel))

    def _record(self, token: str, channel: str, is_bound: bool, has_buttons: bool) -> None:
        """The scheduler must know which alerts are bound to a request, and a later worker which
        have buttons."""
        notice = self._history.notice(token)
        if not notice or not (is_bound or notice.offered):
            return
        if is_bound and channel not in notice.offered:
            notice.offered.append(channel)
        others = [name for name in notice.buttons_on or [] if name != channel]
        notice.buttons_on = [*others, channel] if has_buttons else others
        self._history.save_notice(notice)

    def _holder_of(self, token: str) -> Offered | None:
        return next(
            (each for each in self._offered.values() if token in each.tokens.values()), None
        )

    def _spend(self, session_key: str, channel: str) -> None:
        if offered := self._offered.pop((session_key, channel), None):
            for token in offered.tokens.values():
                remember(self._spent, token, offered)

    async def _follow_the_lock(self, watched: list[Offered]) -> None:
        """A banner loses its request when the screen is locked, and gets it back afterwards."""
        for offered in watched:
            request = offered.request
            is_locked = await self._is_locked(request.session)
            if offered.shows_text == is_locked:
                offered.shows_text = not is_locked
                self._renewals.add(request.session, request.request.id, DESKTOP, note="")

    async def _is_locked(self, session: Session) -> bool:
        terminal = await self._locator.terminal(session.key)
        return bool((await in_thread(terminals.presence, terminal)).locked)
