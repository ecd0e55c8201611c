"""Keeps the sign of each tmux window's most urgent wait in its option `@agent_notify`."""

import asyncio
from dataclasses import dataclass

from agent_notify import terminals
from agent_notify.core.session import Session
from agent_notify.core.terminal import Terminal
from agent_notify.core.wording import SIGNS
from agent_notify.system.threads import in_thread
from agent_notify.worker.locator import Locator
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.tasks import Tasks
from agent_notify.worker.tracker import Tracker

BY_URGENCY = list(SIGNS.values())


@dataclass
class WindowSigns:
    _tracker: Tracker
    _preferences: Preferences
    _locator: Locator
    _tasks: Tasks

    def __post_init__(self) -> None:
        self._wanted: dict[str, str] = {}  # These two are by session key, and leave out "".
        self._shown: dict[str, tuple[Terminal, str]] = {}
        self._stale: dict[str, None] = {}
        self._showing: asyncio.Task[None] | None = None
        # An earlier worker may have shown a sign that the first events here will end.
        for session in self._tracker.sessions.values():
            self._note(session)

    def tick(self, now: float) -> None:
        changed = self._tracker.watchlist.changed
        while changed:
            self._note(changed.popitem()[1])
        if self._stale and not (self._showing and not self._showing.done()):
            self._showing = self._tasks.start(self._show_all())

    def _note(self, session: Session) -> None:
        is_told = session.wait and session.wait.token and session.is_waiting
        is_here = not (session.ended or session.host)
        is_enabled = self._preferences.settings(session.scope).enabled
        sign = SIGNS.get(session.state, "") if is_told and is_here and is_enabled else ""
        if sign != self._wanted.pop(session.key, ""):
            self._stale[session.key] = None
        if sign:
            self._wanted[session.key] = sign

    async def _show_all(self) -> None:
        while self._stale:
            key, _ = self._stale.popitem()
            terminal = await self._locator.terminal(key)
            if "TMUX" in terminal.env or terminal.tty:
                await self._show(key, terminal)

    async def _show(self, key: str, terminal: Terminal) -> None:
        """One pane can have several sessions, and a session can move to another pane."""
        before, _ = self._shown.pop(key, (terminal, ""))
        if key in self._wanted:
            self._shown[key] = terminal, self._wanted[key]
        for each in {before.tty: before, terminal.tty: terminal}.values():
            signs = {sign for other, sign in self._shown.values() if other.tty == each.tty}
            most_urgent = next((sign for sign in BY_URGENCY if sign in signs), "")
            await in_thread(terminals.show_sign, each, most_urgent, BY_URGENCY)
