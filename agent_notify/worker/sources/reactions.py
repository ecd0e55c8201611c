"""Clicks on banners and closes by hand, which some desktops report to the process that posted."""

from collections import deque

from agent_notify.channels.desktop import Reaction
from agent_notify.channels.desktop.banners import Banners
from agent_notify.channels.relay import clicks
from agent_notify.store.history import History
from agent_notify.system.threads import in_thread
from agent_notify.worker.answering.answerables import Answerables
from agent_notify.worker.locator import Locator
from agent_notify.worker.secrets import Secrets
from agent_notify.worker.tasks import Tasks
from agent_notify.worker.tracker import Tracker


class ReactionSource:
    def __init__(
        self,
        reactions: deque[Reaction],
        banners: Banners,
        history: History,
        tracker: Tracker,
        answerables: Answerables,
        locator: Locator,
        secrets: Secrets,
        tasks: Tasks,
    ) -> None:
        """`reactions` is where the backend puts what the user does to a banner."""
        self._reactions, self._banners, self._history = reactions, banners, history
        self._tracker, self._locator, self._tasks = tracker, locator, tasks
        self._answerables, self._secrets = answerables, secrets

    def tick(self, now: float) -> None:
        while self._reactions:
            token, what, activation = self._reactions.popleft()
            if what == "pressed":
                self._tasks.start(self._press(token))
            if not (notice := self._history.notice(token)):
                continue
            if what == "clicked":
                self._tasks.start(self._go_to(notice.terminal, activation))
            if notice.is_wait and (what == "clicked" or not notice.is_blocked):
                self._tracker.attend(notice.session_key, notice.request_id, "visited")

    def needs_the_worker(self) -> bool:
        return self._banners.backend.showing()

    async def _press(self, token: str) -> None:
        await self._answerables.press(token, "desktop")

    async def _go_to(self, terminal: str, activation: str) -> None:
        found, proxies = await self._locator.terminal(terminal), self._secrets.latest
        await in_thread(clicks.go_to, self._history.state, found, proxies, activation)
