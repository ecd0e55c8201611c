"""Fetches the results of Expo's tickets when they are due."""

from contextlib import suppress
from pathlib import Path

from agent_notify.channels.expo import tickets
from agent_notify.channels.remote import within_deadline
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.secrets import Secrets
from agent_notify.worker.tasks import Tasks

PAUSE = 60.0  # Without it, a state folder that cannot be written would make the worker spin.


class ExpoTickets:
    def __init__(
        self, state: Path, preferences: Preferences, secrets: Secrets, tasks: Tasks
    ) -> None:
        self._state, self._preferences, self._tasks = state, preferences, tasks
        self._secrets, self._not_before = secrets, 0.0

    def tick(self, now: float) -> float | None:
        due = tickets.next_due(self._state)
        if due is None:
            return None
        if max(due, self._not_before) <= now:
            self._not_before = now + PAUSE
            self._tasks.start(self._fetch())
        return max(due, self._not_before)

    async def _fetch(self) -> None:
        push = self._preferences.settings("").push
        with suppress(Exception):
            await within_deadline(lambda: tickets.fetch(push, self._state, self._secrets.latest))
