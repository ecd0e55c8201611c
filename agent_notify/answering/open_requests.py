"""Holds the requests that can be answered, in memory only, and takes one answer for each."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from agent_notify import agents
from agent_notify.answering import links, routes, rules
from agent_notify.answering.routes import Route
from agent_notify.answering.rules import Place, Shown, Worded
from agent_notify.core.events import Event
from agent_notify.core.notices import Outcome
from agent_notify.core.offers import DENY, Offer
from agent_notify.core.session import Request, Session, remember
from agent_notify.system.threads import in_thread
from agent_notify.worker.announcer import notice_for
from agent_notify.worker.log import Log
from agent_notify.worker.preferences import Preferences
from agent_notify.worker.tasks import Tasks
from agent_notify.worker.tracker import Tracker

FOUND_WITHIN = 1.5  # An alert waits this long for its buttons.
LINKS_WITHIN = 3.0
MOST_OPEN = 100  # Each may hold a socket, and macOS gives a process 256 descriptors.
TOO_MANY = f"More than {MOST_OPEN} requests are open, so the newest are told without buttons."
UNKNOWN_TARGET = "Where one of its paths leads cannot be told from here."

ANSWERED = Outcome("submitted", "answered", "The agent has taken the answer.")
SENT = Outcome("unknown", "sent", "It was sent, and the agent has not confirmed it.")
TOO_LATE = Outcome("rejected", "too_late", "That request is over, so nothing was done.")
FAILED = Outcome("rejected", "failed", "The agent did not take it. Answer in the terminal.")
MOVED = Outcome("rejected", "failed", "A path of its leads elsewhere now, so nothing was done.")
NOT_OFFERED = Outcome("rejected", "not_offered", "That choice is not offered here.")
NO_REASON = Outcome(
    "rejected", "not_offered", "This agent takes no reason from outside, so nothing was done."
)
_RESULTS = {outcome.reason: outcome for outcome in (ANSWERED, SENT, TOO_LATE, FAILED)}


@dataclass(eq=False)
class OpenRequest:
    session: Session
    key: str
    request: Request
    route: Route
    worded: Worded
    id: str = field(default_factory=lambda: os.urandom(6).hex())  # `answer --request` takes it.

    @property
    def is_alone(self) -> bool:
        return not self.session.has_several_requests

    def shown_in(self, place: Place) -> Shown:
        return rules.show(self.worded, place, self.is_alone)


@dataclass
class OpenRequests:
    _tracker: Tracker
    _preferences: Preferences
    _log: Log
    _tasks: Tasks
    _clock: Callable[[], float]

    def __post_init__(self) -> None:
        self._open: dict[str, OpenRequest] = {}  # The key is the id.
        self._finding: dict[asyncio.Task[None], str] = {}  # Each leads to the key of its session.
        self._looked_for: dict[str, None] = {}  # An agent was lately asked for these.

    def note(self, session: Session, event: Event) -> None:
        """A request has opened. Its asker is connected to even without consent, to let it go."""
        if event.asker or self._can_ask_the_agent(session):
            self._start_finding(session, event.key, event.asker)

    async def of(self, session_key: str, patience: float = FOUND_WITHIN) -> list[OpenRequest]:
        """Those of one session, the oldest first."""
        session = self._tracker.sessions.get(session_key)
        if session and self._can_ask_the_agent(session):
            # Some requests are older than this worker, or were left when their twin was answered.
            for key, request in session.requests.items():
                if not request.doubt and _name(session, request) not in self._looked_for:
                    self._start_finding(session, key, asker="")
        if finding := [task for task, whose in self._finding.items() if whose == session_key]:
            await asyncio.wait(finding, timeout=patience)
        own = [each for each in self._open.values() if each.session.key == session_key]
        return sorted(filter(self.is_open, own), key=lambda each: each.request.at)

    def is_open(self, each: OpenRequest) -> bool:
        return each.id in self._open and self._is_asked(each) and each.route.is_open()

    async def answer(self, each: OpenRequest, choice: str, place: str, reason: str = "") -> Outcome:
        """`place` says in `log` where the answer came from. `reason` goes with a denial."""
        if not self.is_open(each):
            return self.refuse_as_closed(each, place)
        if choice not in each.shown_in(rules.TERMINAL).choices:
            return self.refuse(each.session, place, NOT_OFFERED)
        if reason and not each.route.offer.takes_reason:
            return self.refuse(each.session, place, NO_REASON)
        del self._open[each.id]
        outcome = await self._send(each, choice, reason)
        chosen = f"Option {choice}" if choice.isdecimal() else choice.capitalize()
        self._write(each.session, each.request.id, f"{chosen}, from {place}", outcome)
        return outcome

    def refuse(self, session: Session, place: str, outcome: Outcome) -> Outcome:
        self._write(session, "", f"An answer from {place}", outcome)
        return outcome

    def refuse_as_closed(self, each: OpenRequest, place: str) -> Outcome:
        """Its hook may be gone while its dialog is still up."""
        is_up = each.request in each.session.open_requests and not each.request.is_answered
        return self.refuse(each.session, place, FAILED if is_up else TOO_LATE)

    def tick(self, now: float) -> None:
        for each in [each for each in self._open.values() if not self.is_open(each)]:
            del self._open[each.id]
            each.route.close()

    def needs_the_worker(self) -> bool:
        return bool(self._open)

    def close(self) -> None:
        """Every asker leaves at this."""
        for each in self._open.values():
            each.route.close()

    async def _send(self, each: OpenRequest, choice: str, reason: str) -> Outcome:
        if choice != DENY:
            worded = await _word(each.route.offer)
            if (worded.links, worded.gap) != (each.worded.links, each.worded.gap):
                self._hold(OpenRequest(each.session, each.key, each.request, each.route, worded))
                return MOVED
        each.request.is_answered = True
        try:
            outcome = _RESULTS[await each.route.send(choice, reason)]
        finally:
            each.route.close()
        if outcome is ANSWERED:  # After some answers, no hook says that it is over.
            self._tracker.close_request(each.session.key, each.key, each.request, each.route.call)
        else:
            self._looked_for.pop(_name(each.session, each.request), None)
        return outcome

    def _start_finding(self, session: Session, key: str, asker: str) -> None:
        if len(self._open) + len(self._finding) >= MOST_OPEN:
            self._log.problem_hourly(TOO_MANY)  # An asker that nobody connects to soon leaves.
            return
        request = session.requests.get(key)
        if not (request or asker):
            return
        if request:
            remember(self._looked_for, _name(session, request), None)
        task = self._tasks.start(self._find(session, key, request, asker))
        self._finding[task] = session.key
        task.add_done_callback(self._finding.pop)

    async def _find(self, session: Session, key: str, request: Request | None, asker: str) -> None:
        for route in await routes.find(session, key, request.kind if request else "", asker):
            worded = await _word(route.offer)
            held = [each.route.reference for each in self._open.values() if each.request is request]
            if request and route.reference not in held:
                self._hold(OpenRequest(session, key, request, route, worded))
            else:
                route.close()

    def _hold(self, each: OpenRequest) -> None:
        self._open[each.id] = each

    def _can_ask_the_agent(self, session: Session) -> bool:
        is_granted = "answer" in self._preferences.grant_of(session)
        client = agents.named(session.agent, session.neutral).daemon_client
        return is_granted and client is not None and not session.headless

    def _is_asked(self, each: OpenRequest) -> bool:
        session = self._tracker.sessions.get(each.session.key)
        is_same = session is not None and session.requests.get(each.key) is each.request
        is_granted = "answer" in self._preferences.grant_of(each.session)
        return is_same and is_granted and not each.request.doubt

    def _write(self, session: Session, request_id: str, title: str, outcome: Outcome) -> None:
        notice = notice_for(session, "answer", self._clock(), request_id)
        notice.title = title
        self._log.add(notice, outcome)


def _name(session: Session, request: Request) -> str:
    return f"{session.key} {request.id}"


async def _word(offer: Offer) -> Worded:
    try:
        targets = await asyncio.wait_for(in_thread(links.follow, offer), LINKS_WITHIN)
    except (links.Unknowable, OSError, ValueError):
        return await in_thread(Worded, replace(offer, gap=offer.gap or UNKNOWN_TARGET), {})
    return await in_thread(Worded, offer, targets)
