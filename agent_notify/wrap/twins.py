"""Tells each wait once, where `wrap` and an agent's own hooks both report a session.

The hooks know more, so their session stays and that of `wrap` goes. What `wrap` then reports
counts only if the hooks have missed it: a request, a failure, or an editor's Stop.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from agent_notify.core.events import Event, Origin
from agent_notify.core.requests import UNNAMED
from agent_notify.core.session import Session
from agent_notify.store.history import History
from agent_notify.system import processes
from agent_notify.worker.log import Log
from agent_notify.worker.sessions import is_active
from agent_notify.worker.tracker import Tracker

HOOKS_WITHIN = 1.0  # The hooks have this long to report the same thing.
COVERS_AFTER_END = 5.0  # An agent's last report can come after its last hook.


@dataclass
class Twins:
    _tracker: Tracker
    _history: History
    _log: Log
    _clock: Callable[[], float]

    def __post_init__(self) -> None:
        known = self._tracker.sessions.values()
        self._wrapped = {each.key: each for each in known if each.wrapped}
        self._missed: dict[str, Event] = {}  # The key is that of the hooks' session.
        self._compare_at: float | None = None

    def take(self, event: Event, origin: Origin, installed: bool) -> Session | None:
        """Hand an event to the tracker, unless it is one of `wrap` that the hooks cover."""
        if not event.wrapped:
            event.run_by_an_agent = event.run_by_an_agent or self._is_a_tool_call(event, origin)
            session = self._tracker.take(event, origin, installed)
            self._end_doubles()
            # A daemon's client is found in the background.
            self._compare_at = self._clock() + HOOKS_WITHIN if self._wrapped else None
            return session
        sender = Session(event.agent, event.session, wrapped=event.wrapped, pid=event.pid)
        if twin := self._twin_of(sender):
            self._end_doubles()
            self._note(twin, event)
        elif event.warning:
            self._log.problem_once(event.warning, occasion=sender.key)
        elif session := self._tracker.take(event, origin, installed):
            self._wrapped[session.key] = session
            return session
        return None

    def tick(self, now: float) -> float | None:
        if self._compare_at is not None and self._compare_at <= now:
            self._compare_at = None
            self._end_doubles()
        for key, event in list(self._missed.items()):
            if abs(now - event.at) >= HOOKS_WITHIN:
                self._add_if_missed(key)
        times = [event.at + HOOKS_WITHIN for event in self._missed.values()]
        return min(filter(None, [*times, self._compare_at]), default=None)

    def _note(self, twin: Session, event: Event) -> None:
        plain = Event(event.type, event.at, kind=event.kind, cause=event.cause)
        if event.type in ("request_opened", "request_hinted"):
            self._missed.setdefault(twin.key, replace(plain, type="request_hinted", certain=True))
        elif event.type == "request_closed" and event.certain:  # None is left open.
            self._missed.pop(twin.key, None)
            if UNNAMED in twin.requests:
                self._tracker.add_event(twin.key, replace(plain, key=UNNAMED))
        elif event.kind == "failed" or (event.type == "interrupted" and event.certain):
            self._missed[twin.key] = plain
        elif event.type == "session_ended":
            self._add_if_missed(twin.key)
        elif event.type != "request_closed":
            self._missed.pop(twin.key, None)

    def _add_if_missed(self, key: str) -> None:
        event = self._missed.pop(key, None)
        twin = self._tracker.sessions.get(key)
        if not (event and twin and twin.began and twin.turn_changed <= event.at):
            return  # The hooks have ended that turn.
        if event.type != "request_hinted" or not twin.open_requests:
            self._tracker.add_event(key, event)

    def _end_doubles(self) -> None:
        # A session with the same key has passed to the hooks, and is no longer marked.
        self._wrapped = {key: s for key, s in self._wrapped.items() if s.wrapped and not s.ended}
        for wrapped in self._wrapped.values():
            if twin := self._twin_of(wrapped):
                self._tracker.end([wrapped], quit=True)
                self._tracker.rename(twin.key, twin.given_name)  # It takes over the lower number.

    def _twin_of(self, wrapped: Session) -> Session | None:
        """Of several, as after `/clear`, it is the latest."""
        recent = self._clock() - COVERS_AFTER_END
        found = [
            each
            for each in self._tracker.sessions.values()
            if not (each.wrapped or each.one_shot or each.host) and self._are_one(wrapped, each)
            if each.updated > recent or (not each.ended and processes.is_alive(each))
        ]
        return max(found, key=lambda each: each.updated, default=None)

    def _are_one(self, wrapped: Session, hooked: Session) -> bool:
        if wrapped.wrapped == "acp":
            return hooked.id == wrapped.id
        is_below = wrapped.pid in hooked.origin.ancestors
        if hooked.helper_role or not (is_below or hooked.agent == wrapped.agent):
            return False
        terminal = self._history.terminal(hooked.key)
        if terminal.shared:  # A daemon descends from its first client, whoever the others are.
            return wrapped.pid in terminal.pids or not terminal.pids
        return is_below

    def _is_a_tool_call(self, event: Event, origin: Origin) -> bool:
        """Whether the event is from an agent that a wrapped one has run."""
        if self._wrapped:
            processes.complete_ancestors(origin)
        above = [each for each in self._wrapped.values() if each.pid in origin.ancestors]
        is_the_wrapped_agent = any(
            event.session == each.id or (each.wrapped == "terminal" and event.agent == each.agent)
            for each in above
        )
        return any(map(is_active, above)) and not is_the_wrapped_agent
