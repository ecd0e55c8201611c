"""Holds the requests that can be answered, in memory only, and takes one answer for each."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import dataclass, field

from agent_notify.core.events import Event
from agent_notify.core.notices import Outcome
from agent_notify.core.session import Request, Session, remember
from agent_notify.worker import notices
from agent_notify.worker.answering import routes
from agent_notify.worker.answering.routes import Route
from agent_notify.worker.log import Log
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.tasks import Tasks
from agent_notify.worker.tracker import Tracker

FOUND_WITHIN = 1.5  # An alert waits this long for its buttons.
OUTCOMES = {
    "answered": Outcome("submitted", "answered", "The agent has taken the answer."),
    "sent": Outcome("unknown", "sent", "It was sent, and the agent has not confirmed it."),
    "too_late": Outcome("rejected", "too_late", "That request is over, so nothing was done."),
    "failed": Outcome("rejected", "failed", "The agent did not take it. Answer in the terminal."),
    "not_offered": Outcome("rejected", "not_offered", "That choice is not offered here."),
}


@dataclass
class Answerable:
    session: Session
    key: str
    request: Request
    route: Route
    id: str = field(default_factory=lambda: os.urandom(6).hex())  # `answer --request` takes it.
    tokens: list[str] = field(default_factory=list, repr=False)

    def choices(self, is_seen_whole: bool) -> list[str]:
        return self.route.offer.choices(is_seen_whole, len(self.session.open_requests) == 1)


@dataclass
class Pressable:
    """What a button's token stands for."""

    request: Answerable
    choice: str
    channel: str


class Answerables:
    def __init__(
        self,
        tracker: Tracker,
        preferences: Preferences,
        log: Log,
        tasks: Tasks,
        clock: Callable[[], float],
    ) -> None:
        self._tracker, self._preferences = tracker, preferences
        self._log, self._tasks, self._clock = log, tasks, clock
        self._open: dict[str, Answerable] = {}  # By id.
        self._finding: dict[asyncio.Task[None], str] = {}  # The key of each one's session.
        self.buttons: dict[str, Pressable] = {}  # By token.
        self._spent: dict[str, tuple[Session, str]] = {}  # The latest tokens, with their channels.

    def note(self, session: Session, event: Event) -> None:
        """A request has opened. Its asker is always visited, since that lets it go."""
        is_granted = "answer" in self._preferences.grant_of(session)
        if event.asker or (is_granted and not session.headless):
            task = self._tasks.start(self._find(session, event, session.requests.get(event.key)))
            self._finding[task] = session.key
            task.add_done_callback(self._finding.pop)

    async def of(self, session_key: str) -> list[Answerable]:
        """Those of one session, the oldest first."""
        if finding := [task for task, whose in self._finding.items() if whose == session_key]:
            await asyncio.wait(finding, timeout=FOUND_WITHIN)
        own = [each for each in self._open.values() if each.session.key == session_key]
        return sorted(filter(self._is_open, own), key=lambda each: each.request.at)

    def new_token(self, request: Answerable, choice: str, channel: str) -> str:
        token = os.urandom(16).hex()
        self.buttons[token] = Pressable(request, choice, channel)
        request.tokens.append(token)
        return token

    async def press(self, token: str, channel: str) -> Outcome | None:
        """None for a token that this channel never had, or that was already said to be spent."""
        if (button := self.buttons.get(token)) and button.channel == channel:
            return await self.answer(button.request, button.choice, channel)
        session, had_it = self._spent.get(token, (None, ""))
        if not session or had_it != channel:
            return None
        del self._spent[token]
        return self.refuse(session, channel, "too_late")

    async def answer(self, request: Answerable, choice: str, place: str) -> Outcome:
        if request.id not in self._open or not self._is_open(request):
            return self.refuse(request.session, place, "too_late")
        if choice not in request.choices(is_seen_whole=True):
            return self.refuse(request.session, place, "not_offered")
        self._spend(request)
        request.request.is_answered = True
        try:
            outcome = OUTCOMES[await request.route.send(choice)]
        finally:
            request.route.close()
        if outcome.reason == "answered":  # After some answers, no hook says that it is over.
            self._tracker.close_request(request.session.key, request.key, request.request)
        chosen = f"Option {choice}" if choice.isdecimal() else choice.capitalize()
        self._write(request.session, request.request.id, f"{chosen}, from {place}", outcome)
        return outcome

    def refuse(self, session: Session, place: str, reason: str) -> Outcome:
        self._write(session, "", f"An answer from {place}", OUTCOMES[reason])
        return OUTCOMES[reason]

    def tick(self, now: float) -> None:
        for request in [each for each in self._open.values() if not self._is_open(each)]:
            self._spend(request)
            request.route.close()

    def needs_the_worker(self) -> bool:
        return bool(self._open)

    def close(self) -> None:
        """Every asker leaves at this."""
        for request in self._open.values():
            request.route.close()

    async def _find(self, session: Session, event: Event, request: Request | None) -> None:
        if not (request or event.asker):
            return
        if not (route := await routes.find(session, event.key, event.asker)):
            return
        if request and not any(each.request is request for each in self._open.values()):
            found = Answerable(session, event.key, request, route)
            self._open[found.id] = found
        else:
            route.close()

    def _is_open(self, each: Answerable) -> bool:
        session = self._tracker.sessions.get(each.session.key)
        is_same = session and session.requests.get(each.key) is each.request
        is_granted = "answer" in self._preferences.grant_of(each.session)
        return bool(is_same and is_granted and not each.request.doubt and each.route.is_open())

    def _spend(self, request: Answerable) -> None:
        del self._open[request.id]
        for token in request.tokens:
            remember(self._spent, token, (request.session, self.buttons.pop(token).channel))

    def _write(self, session: Session, request_id: str, title: str, outcome: Outcome) -> None:
        notice = notices.of_session(session, "answer", self._clock(), request_id)
        notice.title = title
        self._log.add(notice, outcome)
