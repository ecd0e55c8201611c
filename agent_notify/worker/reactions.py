"""What the user does to a banner, and what becomes of banners when their daemon goes."""

from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from agent_notify.channels.desktop import Reaction
from agent_notify.channels.desktop.backend import READY_WITHIN, SHOW_WITHIN
from agent_notify.channels.desktop.banners import Banners
from agent_notify.core.clock import is_due
from agent_notify.core.events import Origin
from agent_notify.core.notices import Notice
from agent_notify.core.terminal import Terminal
from agent_notify.store.history import History
from agent_notify.terminals import Arrival
from agent_notify.worker.locator import Locator
from agent_notify.worker.log import new_token
from agent_notify.worker.scheduler import Scheduler
from agent_notify.worker.sessions import blocked_tokens
from agent_notify.worker.tasks import Tasks
from agent_notify.worker.tracker import Tracker

SENDS_END_WITHIN = READY_WITHIN + SHOW_WITHIN


@dataclass
class BannerIntake:
    """Takes clicks, presses and closes by hand, which some desktops report to whoever posted."""

    _reactions: deque[Reaction]  # The backend puts here what the user does to a banner.
    _banners: Banners
    _history: History
    _tracker: Tracker
    _scheduler: Scheduler
    _locator: Locator
    _tasks: Tasks
    _login: str
    _go_to: Callable[[Terminal, str], Awaitable[Arrival]]  # It is given the click's activation.
    _way_there: Callable[[Notice], str]  # It says how else to reach a relayed session.
    _on_press: Callable[[str], Coroutine[Any, Any, object]]
    _on_taken_down: Callable[[Notice], None]
    _clock: Callable[[], float]

    def __post_init__(self) -> None:
        # Banners may have gone with the last worker, or while there was none.
        self._reactions.append(Reaction("", "lost"))
        self._second_look: float | None = None

    def tick(self, now: float) -> float | None:
        if self._second_look and is_due(self._second_look, now, SENDS_END_WITHIN):
            self._second_look = None
            self._look_again(now)
        while self._reactions:
            token, what, activation = self._reactions.popleft()
            # A send that is under way will write over the first look.
            if what == "lost" and self._look_again(now):
                self._second_look = now + SENDS_END_WITHIN
            if what == "pressed":
                self._tasks.start(self._on_press(token))
            if not (notice := self._history.notice(token)):
                continue
            self._note_taken_down(notice)
            if what == "clicked":
                self._tasks.start(self._follow_click(notice, activation))
            if notice.is_wait and (what == "clicked" or not notice.is_blocked):
                self._tracker.note_arrival(notice.session_key, notice.request_id)
        return self._second_look

    def needs_the_worker(self) -> bool:
        return self._banners.backend.showing()

    def _look_again(self, now: float) -> bool:
        """Return whether any request is open."""
        still_open = blocked_tokens(self._history.unended_sessions())
        if still_open:
            self._history.look_again(self._login, still_open, now)
        return bool(still_open)

    def _note_taken_down(self, notice: Notice) -> None:
        """A banner keeps its first token when a revised notice takes it over."""
        self._on_taken_down(notice)
        session = self._history.session(notice.session_key)
        if session and notice.is_blocked and notice.closed in ("", "revised"):
            for token in blocked_tokens([session]):
                self._scheduler.note_closed_by_hand(token)

    async def _follow_click(self, notice: Notice, activation: str) -> None:
        terminal = await self._locator.terminal(notice.terminal)
        arrival = await self._go_to(terminal, activation)
        self._history.note_click(notice.token, arrival.message)
        if arrival.reached == "none":
            self._say_how_to_get_there(notice, arrival.message)

    async def take_failed_click(self, query: dict[str, Any], origin: Origin) -> dict[str, Any]:
        """On macOS and Windows a click runs a command, which has no way to show what it prints."""
        if notice := self._history.notice(query["fields"]["token"]):
            self._say_how_to_get_there(notice, query["fields"]["message"])
        return {}

    def _say_how_to_get_there(self, clicked: Notice, obstacle: str) -> None:
        if clicked.host and clicked.is_wait:
            now = self._clock()
            notice = Notice(new_token(), now, "attention", title="That session is out of reach")
            notice.text = f"{obstacle} {self._way_there(clicked)}"
            notice.navigation = "disabled"
            notice.is_for_the_desktop = True
            self._scheduler.add(notice, now)
