"""Hears the buttons that are pressed on phones, through each ntfy server that was sent some."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from agent_notify.answering.buttons import Buttons
from agent_notify.channels import ntfy
from agent_notify.channels.destination import Destination, Unusable
from agent_notify.channels.network import HOW_TO_SET, in_place_of_own
from agent_notify.channels.ntfy.connection import SHORT_PAUSE, Connection
from agent_notify.channels.remote import RemoteChannel
from agent_notify.core.clock import has_passed
from agent_notify.core.notices import Alert, Outcome
from agent_notify.system.threads import in_thread
from agent_notify.worker.log import Log, new_token
from agent_notify.worker.secrets import Secrets
from agent_notify.worker.tasks import Tasks

LISTENS_ON = 120.0  # Stale buttons stay on some phones, and a late press is told that it was.
OVERLAP = 600  # The server's clock may be behind ours.
MOST_QUEUED = 1000


class Presses(Connection):
    """Collects the tokens that one destination's buttons send."""

    LONGEST_PAUSE = SHORT_PAUSE  # A person who has pressed is waiting.

    def __init__(
        self,
        destination: Destination,
        is_live: Callable[[str], bool],
        network: Mapping[str, str],
        wake: Callable[[], None],
    ) -> None:
        self._destination = destination
        self._client, topic = ntfy.locate(destination)
        self._topic = ntfy.answers_topic(topic)
        self.tokens: deque[str] = deque(maxlen=MOST_QUEUED)
        self._is_live = is_live
        self._began = time.time()
        super().__init__(network, wake)

    @property
    def destination(self) -> Destination:
        """It keeps the ${NAME} variables of the session that it was first used for."""
        return replace(self._destination, env=in_place_of_own(self._destination.env, self._network))

    def _read(self, is_after_a_break: bool) -> None:
        since = int(self._began - OVERLAP)
        for line in self._own(self._client).lines(self._topic, f"since={since}"):
            if not self.is_connected:
                self._note_connected()
            is_old = line.time < self._began - 1 and not self._is_live(line.text)
            if line.text and line.id not in self._remembered and not is_old:
                self._remember(line.id)
                self.tokens.append(line.text.strip()[:64])
                self._wake_the_worker()
                time.sleep(0.002)  # A flood must not take the worker's time.


@dataclass
class Phones:
    _buttons: Buttons
    _secrets: Secrets
    _log: Log
    _tasks: Tasks

    def __post_init__(self) -> None:
        # The key is a channel's name and address.
        self._listening: dict[tuple[str, str], Presses] = {}
        self._needed_at = 0.0

    def tick(self, now: float) -> None:
        for (name, _), presses in self._listening.items():
            presses.tick(now, self._secrets.network())
            while presses.tokens:
                self._tasks.start(self._press(presses.destination, presses.tokens.popleft()))
            if failure := presses.failure:
                self._log.problem_hourly(f"The buttons on {name} do nothing. {_why(failure)}")
        for channel in self._buttons.channels():
            if isinstance(channel, RemoteChannel):
                self._needed_at = now
                with suppress(Unusable):  # Then no alert has gone out, and its receipt says why.
                    self._listen(channel.destination)
        if has_passed(LISTENS_ON, self._needed_at, now):
            self.close()

    def close(self) -> None:
        while self._listening:
            self._listening.popitem()[1].stop()

    def needs_the_worker(self) -> bool:
        return bool(self._listening)

    def _listen(self, destination: Destination) -> None:
        client, topic = ntfy.locate(destination)
        key = (destination.name, client.as_a_stranger().url(topic))
        if key not in self._listening:
            self._listening[key] = Presses(
                destination, self._buttons.is_live, self._secrets.network(), self._tasks.wake
            )

    async def _press(self, destination: Destination, token: str) -> None:
        pressed = await self._buttons.press(token, destination.name)
        if not pressed:
            self._log.problem_hourly(f"An answer from {destination.name} fits no open request.")
            return
        outcome, is_renewed = pressed
        # A phone shows nothing of what a button did.
        if outcome.status == "rejected" and not is_renewed:
            alert = Alert("Your answer did nothing", outcome.explanation, "info", new_token())
            await in_thread(ntfy.send, destination, alert)


def _why(failure: Outcome) -> str:
    if failure.reason == "unauthorized":
        return ntfy.UNREAD_ANSWERS
    return f"Their server is not heard, and is tried again. {HOW_TO_SET}"
