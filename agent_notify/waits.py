"""Folds a session's events into the one wait that it may have. No clock or file is read here.

Hooks race each other, so events can arrive late. Each carries its own time: whatever ends requests
ends only earlier ones, and leaves a mark that voids an earlier one arriving after it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from agent_notify.config.schema import Hold
from agent_notify.model import Event
from agent_notify.session import Request, Session, Wait

RACE = 2.0  # How late an asynchronous hook may report.
RECHECK = 0.2
LONGEST_HOLD = 600.0  # Agents give up on another tool's hook by then.
MEMORY = 64
UNNAMED = "?"  # The key of a request that is known only from an echo.
EVERYTHING, TURN = "*", "turn"

T = TypeVar("T")


def fold(session: Session, event: Event, hold: Hold) -> str:
    """Apply `event`. For a request or finish that is no wait, return the reason."""
    if not event.actor and event.turn in session.past_turns and event.type != "end":
        return "out_of_order" if event.type in ("ask", "finish") else ""
    session.updated = max(session.updated, event.at)
    excuse = _HANDLERS[event.type](session, event, hold)
    if session.wait and session.wait.blocked and not session.requests:
        session.wait = None
    return excuse or ""


def ending(wait: Wait, event: Event) -> str:
    """Why `event` ended `wait`."""
    if wait.owed or event.alone:
        return "replaced"
    if event.type in ("stop", "end"):
        return "interrupted" if event.type == "stop" else "session_ended"
    return "answered" if wait.blocked or event.type in ("prompt", "start") else "continued"


def rewind(session: Session, now: float) -> None:
    """After the clock stepped back, nothing that has happened may lie in the future."""
    step = session.updated - now
    if step > 0:
        session.updated = now
        session.marks.clear()
        session.began = session.began and session.began - step
        session.stumbled = session.stumbled and now
        for request in session.requests.values():
            request.at -= step + RACE
        if wait := session.wait:
            wait.since, wait.due = wait.since - step - RACE, wait.due - step


def _start(session: Session, event: Event, hold: Hold) -> None:
    if session.ended and not _is_void(session, event, EVERYTHING):
        session.ended, session.wait = False, None


def _prompt(session: Session, event: Event, hold: Hold) -> None:
    wait = session.wait
    if wait and not wait.blocked and event.turn and event.turn == wait.turn:
        return  # The prompt of a turn that has already ended.
    if event.type == "prompt":
        _close_all(session, event)
    else:
        _close_actor(session, event)
    if not _is_void(session, event, TURN):
        _mark(session, TURN, event)
        _enter_turn(session, event)
        _drop_finish(session)
        session.ended = session.ended and _is_void(session, event, EVERYTHING)
        session.began = session.began or event.at


def _call(session: Session, event: Event, hold: Hold) -> None:
    running = session.calls.pop(event.key, [])
    _keep(session.calls, event.key, [*{*running[-MEMORY:], event.call}])
    _carry_on(session, event, lag=0)
    early = session.early
    if early and early.key == event.key and event.at - early.at < RACE:
        session.early = None
        _ask(session, early, hold)


def _ask(session: Session, event: Event, hold: Hold) -> str | None:
    if event.excuse or session.headless:
        return event.excuse or "headless"
    enders = [EVERYTHING, f"key {event.key}"] + [f"actor {event.actor}"] * (not event.lasting)
    if _is_void(session, event, *enders):
        return "answered"
    if session.calls.get(event.key) == []:  # Every such call is over, unless one is on its way.
        session.early = event
        return None
    if not event.actor:
        _enter_turn(session, event)
    if event.alone:
        session.requests.clear()
    if not session.requests:
        _open(session, event, hold.blocked)
    session.requests.pop(UNNAMED, None)
    session.requests.setdefault(event.key, Request(event.actor, event.at, event.lasting))
    session.has_asked = session.has_asked or event.key != UNNAMED
    session.ended = False
    return None


def _echo(session: Session, event: Event, hold: Hold) -> None:
    """Some front ends send only this. After a request, it may trail the answer."""
    if not session.requests and (event.certain or not session.has_asked):
        _ask(session, replace(event, key=UNNAMED), hold)
    if (wait := session.wait) and wait.blocked:
        wait.echoed = True
        wait.witnessed = wait.witnessed or event.certain


def _answer(session: Session, event: Event, hold: Hold) -> None:
    if event.key in session.calls:
        session.calls[event.key] = [call for call in session.calls[event.key] if call != event.call]
    _close(session, event, f"key {event.key}", lambda key, _: key in (event.key, UNNAMED))
    _carry_on(session, event, lag=RACE)


def _settle(session: Session, event: Event, hold: Hold) -> None:
    _close_actor(session, event)


def _stumble(session: Session, event: Event, hold: Hold) -> None:
    has_ended = session.wait and not session.wait.blocked and session.wait.turn == event.turn
    if not has_ended and not _is_void(session, event, TURN):
        _enter_turn(session, event)
        session.stumbled = event.at if event.type == "stumble" else None


def _finish(session: Session, event: Event, hold: Hold) -> str | None:
    _close_actor(session, event)
    if event.actor:
        return "subagent"
    if _is_void(session, event, TURN):
        return "out_of_order"
    _mark(session, TURN, event)
    _enter_turn(session, event)
    session.stumbled = None
    if event.excuse:
        _drop_finish(session)
        return event.excuse
    began, session.began = session.began, None
    if event.alone:
        session.requests, session.ended = {}, False
    if session.requests:
        return "covered"
    if session.nested:
        return "nested"
    wait = session.wait
    if wait and _repeats(wait, event):
        if not wait.token and began:
            wait.length = event.at - began
        return None
    length = event.at - began if began else None
    _open(session, event, 0 if session.ended else hold.finished).length = length
    return None


def _repeats(wait: Wait, event: Event) -> bool:
    """An agent that keeps failing has no new turn for the user, whatever its ids say."""
    same_turn = event.kind == "failed" or (wait.turn, wait.key) == (event.turn, event.key)
    return wait.kind == event.kind and same_turn and not event.alone


def _busy(session: Session, event: Event, hold: Hold) -> None:
    wait = session.wait
    if wait and not session.ended and event.at - wait.since < LONGEST_HOLD:
        wait.due = max(wait.due, event.at + RECHECK)


def _stop(session: Session, event: Event, hold: Hold) -> None:
    _close_all(session, event)
    if not _is_void(session, event, TURN):
        _mark(session, TURN, event)
        _drop_finish(session)
        session.began = session.stumbled = None
    if event.turn and event.type == "stop":
        _keep(session.past_turns, event.turn, event.at)


def _end(session: Session, event: Event, hold: Hold) -> None:
    if _is_void(session, event, EVERYTHING):
        return
    if event.quit:
        _stop(session, event, hold)
    _close_all(session, event)
    session.ended, session.began, session.stumbled = True, None, None
    if (wait := session.wait) and not wait.blocked:
        wait.due, wait.owed = min(wait.due, event.at), True


def _open(session: Session, event: Event, hold: float) -> Wait:
    session.count += 1
    request_id = event.id or f"{event.turn or 'wait'}:{session.count}"
    session.wait = Wait(request_id, event.kind, event.at, event.at + hold, event.turn, event.key)
    session.wait.cause, session.wait.text = event.cause, event.text
    return session.wait


def _enter_turn(session: Session, event: Event) -> None:
    if event.turn != session.turn or event.type == "prompt":
        session.has_asked, session.stumbled = False, None
    if event.turn and event.turn != session.turn:
        if session.turn:
            _keep(session.past_turns, session.turn, event.at)
        session.turn = event.turn


def _carry_on(session: Session, event: Event, lag: float) -> None:
    """Work after a finish shows that it was none: another hook blocked it, or a goal goes on."""
    wait = session.wait
    if wait and not (wait.blocked or event.actor or session.ended) and event.at > wait.since + lag:
        session.began = wait.since - (wait.length or 0)
        session.wait = None


def _drop_finish(session: Session) -> None:
    if session.wait and not session.wait.blocked:
        session.wait = None


def _close_all(session: Session, event: Event) -> None:
    _close(session, event, EVERYTHING, lambda *_: True)


def _close_actor(session: Session, event: Event) -> None:
    def ends(key: str, request: Request) -> bool:
        return key == UNNAMED or (request.actor == event.actor and not request.lasting)

    _close(session, event, f"actor {event.actor}", ends)


def _close(session: Session, event: Event, mark: str, ends: Callable[[str, Request], bool]) -> None:
    _mark(session, mark, event)
    session.requests = {
        key: request
        for key, request in session.requests.items()
        if request.at > event.at or not ends(key, request)
    }


def _mark(session: Session, name: str, event: Event) -> None:
    _keep(session.marks, name, max(event.at, session.marks.pop(name, 0)))


def _is_void(session: Session, event: Event, *marks: str) -> bool:
    return any(session.marks.get(name, 0) > event.at for name in marks)


def _keep(recent: dict[str, T], key: str, value: T) -> None:
    recent[key] = value
    if len(recent) > MEMORY:
        del recent[next(iter(recent))]


_HANDLERS: dict[str, Callable[[Session, Event, Hold], Any]] = {
    "start": _start,
    "prompt": _prompt,
    "resume": _prompt,
    "call": _call,
    "ask": _ask,
    "echo": _echo,
    "answer": _answer,
    "settle": _settle,
    "stumble": _stumble,
    "recover": _stumble,
    "finish": _finish,
    "busy": _busy,
    "stop": _stop,
    "end": _end,
}
