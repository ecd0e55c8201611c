"""Hears the buttons that are pressed on phones, through each ntfy server that was sent some."""

import asyncio
import threading
import time
from collections import deque
from contextlib import suppress

from agent_notify.channels import http, ntfy
from agent_notify.channels.destination import Destination, Unusable
from agent_notify.channels.remote import RemoteChannel
from agent_notify.core.notices import Alert
from agent_notify.core.session import remember
from agent_notify.system.threads import in_thread
from agent_notify.worker import notices
from agent_notify.worker.answering.answerables import Answerables
from agent_notify.worker.log import Log
from agent_notify.worker.tasks import Tasks

LISTENS_ON = 120.0  # Stale buttons stay on some phones, and a late press is told that it was.
OVERLAP = 600  # The server's clock may be behind ours.
PAUSE = 5.0
MOST_QUEUED = 1000


class Phones:
    def __init__(self, answerables: Answerables, log: Log, tasks: Tasks) -> None:
        self._answerables, self._log, self._tasks = answerables, log, tasks
        self._listening: dict[tuple[str, str], threading.Event] = {}  # Each is set to stop.
        self._presses: deque[tuple[Destination, str]] = deque(maxlen=MOST_QUEUED)
        self._needed_at = 0.0

    def listen(self, channel: RemoteChannel) -> None:
        key = (channel.name, ntfy.answers_url(channel.destination))
        if key not in self._listening:
            self._listening[key] = stop = threading.Event()
            arguments = (channel.destination, asyncio.get_running_loop(), stop)
            threading.Thread(target=self._keep_reading, args=arguments, daemon=True).start()

    def tick(self, now: float) -> None:
        if not self._listening:
            return
        while self._presses:
            self._tasks.start(self._press(*self._presses.popleft()))
        if any(each.channel != "desktop" for each in self._answerables.buttons.values()):
            self._needed_at = now
        elif abs(now - self._needed_at) > LISTENS_ON:
            while self._listening:
                self._listening.popitem()[1].set()

    def needs_the_worker(self) -> bool:
        return bool(self._listening)

    async def _press(self, destination: Destination, token: str) -> None:
        outcome = await self._answerables.press(token, destination.name)
        if not outcome:
            self._log.problem_hourly(f"An answer from {destination.name} fits no open request.")
        elif outcome.status == "rejected":  # A phone shows nothing of what a button did.
            title = "Your answer did nothing"
            alert = Alert(title, outcome.explanation, "info", notices.new_token())
            await in_thread(ntfy.send, destination, alert)

    def _keep_reading(
        self, destination: Destination, loop: asyncio.AbstractEventLoop, stop: threading.Event
    ) -> None:
        since, began = time.time() - OVERLAP, time.time()
        heard: dict[str, None] = {}  # A stream that is opened again repeats its messages.
        while not stop.is_set():
            with suppress(http.Failed, Unusable, RuntimeError):
                for message, at, token in ntfy.presses(destination, since):
                    if stop.is_set():
                        return
                    is_old = at < began - 1 and token not in self._answerables.buttons
                    if token and message not in heard and not is_old:
                        remember(heard, message, None)
                        self._presses.append((destination, token.strip()[:64]))
                        loop.call_soon_threadsafe(self._tasks.wake)
                        time.sleep(0.002)  # A flood must not take the worker's time.
            stop.wait(PAUSE)
