"""Folds a session's events into the one wait that it may have. No clock or file is read here.

Hooks race each other, so events can arrive late. Each carries its own time: whatever ends requests
ends only earlier ones, and leaves a mark that voids an earlier one arriving after it.
"""

from collections.abc import Callable

from agent_notify import open_requests
from agent_notify.config.schema import Settings
from agent_notify.model import Event
from agent_notify.open_requests import EVERYTHING
from agent_notify.session import Session, Wait, remember

RACE = 2.0  # How late an asynchronous hook may report.
RECHECK = 0.2
LONGEST_HOLD = 600.0  # Agents give up on another tool's hook by then.
TURN = "turn"  # The mark of an event that began or ended a turn.


def fold(session: Session, event: Event, settings: Settings) -> str:
    """Apply `event`. For a request or finish that is no wait, return the reason."""
    if _is_of_a_past_turn(session, event):
        return "out_of_order" if event.type in ("ask", "finish") else ""
    session.updated = max(session.updated, event.at)
    excuse = _HANDLERS[event.type](session, event, settings)
    open_requests.derive_wait(session, settings.hold.blocked)
    if event.type == "echo" and (wait := session.wait) and wait.blocked:
        wait.echoed = True
        wait.witnessed = wait.witnessed or event.certain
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
        session.paused = session.paused and now
        session.stumbled = session.stumbled and now
        for request in session.requests.values():
            request.at -= step + RACE
        if wait := session.wait:
            wait.since, wait.due = wait.since - step - RACE, wait.due - step


def _is_of_a_past_turn(session: Session, event: Event) -> bool:
    if event.actor or event.type == "end" or event.turn not in session.past_turns:
        return False
    # A teammate wakes its lead under the id of the last turn, even if the user interrupted that.
    may_go_on = session.teammates or event.teammates or event.certain
    return not (may_go_on and event.turn == session.turn)


def _start(session: Session, event: Event, settings: Settings) -> None:
    if session.ended and not session.is_marked_after(event.at, EVERYTHING):
        session.ended, session.wait = False, None


def _prompt(session: Session, event: Event, settings: Settings) -> None:
    wait = session.wait
    if wait and not wait.blocked and event.turn and event.turn == wait.turn:
        return  # The prompt of a turn that has already ended.
    is_tick = event.unprompted or event.key in session.wakers
    is_from_user = event.type == "prompt" and not is_tick
    if is_from_user:
        open_requests.close_all(session, event)
    else:
        open_requests.close_actor(session, event)
    if session.is_marked_after(event.at, TURN):
        return
    session.mark(TURN, event.at)
    session.enter_turn(event.turn, event.at)
    if event.type == "prompt":
        session.has_asked, session.stumbled = False, None
    # A wake-up that joins a running or paused turn leaves it as whoever began it.
    if is_from_user or session.began is None:
        session.self_driven = is_tick and settings.quiet.self_driven
    if wait and not wait.blocked and session.self_driven and session.wakers:
        wait.echoed = True  # The agent is busy with the tick, and the finish is still true.
    else:
        _drop_finish(session)
    session.ended = session.ended and session.is_marked_after(event.at, EVERYTHING)
    session.began, session.paused = session.began or event.at, None


def _call(session: Session, event: Event, settings: Settings) -> None:
    open_requests.note_call(session, event)
    _carry_on(session, event, lag=0)


def _ask(session: Session, event: Event, settings: Settings) -> str:
    return open_requests.ask(session, event)


def _echo(session: Session, event: Event, settings: Settings) -> None:
    open_requests.echo(session, event)


def _answer(session: Session, event: Event, settings: Settings) -> None:
    open_requests.answer(session, event)
    _carry_on(session, event, lag=RACE)


def _settle(session: Session, event: Event, settings: Settings) -> None:
    open_requests.close_actor(session, event)


def _stumble(session: Session, event: Event, settings: Settings) -> None:
    has_ended = session.wait and not session.wait.blocked and session.wait.turn == event.turn
    if not has_ended and not session.is_marked_after(event.at, TURN):
        session.enter_turn(event.turn, event.at)
        session.stumbled = event.at if event.type == "stumble" else None


def _finish(session: Session, event: Event, settings: Settings) -> str | None:
    open_requests.close_actor(session, event)
    if event.actor:
        return "subagent"
    if session.is_marked_after(event.at, TURN):
        return "out_of_order"
    session.mark(TURN, event.at)
    session.enter_turn(event.turn, event.at)
    session.stumbled = session.paused = None
    if event.kind == "finished":
        session.wakers, session.teammates = event.wakers, event.teammates
    if event.excuse:
        _pause(session, event, settings)
        return event.excuse
    began, session.began = session.began, None
    if event.alone:
        session.requests, session.ended = {}, False
    if session.open_requests:
        return "covered"
    if session.helper_role:
        return session.helper_role
    if session.self_driven and event.wakers and not event.typed:
        return "self_driven"
    wait = session.wait
    if wait and _repeats(wait, event) and not (began and session.self_driven):
        if not wait.token and began:
            wait.length = event.at - began
        return None
    hold = 0 if session.ended else settings.hold.finished
    session.wait = Wait(
        id=event.id or session.next_request_id(event.turn),
        kind=event.kind,
        since=event.at,
        due=event.at + hold,
        turn=event.turn,
        key=event.key,
        cause=event.cause,
        text=event.text,
        length=event.at - began if began else None,
    )
    return None


def _repeats(wait: Wait, event: Event) -> bool:
    """An agent that keeps failing has no new turn for the user, whatever its ids say."""
    same_turn = event.kind == "failed" or (wait.turn, wait.key) == (event.turn, event.key)
    return wait.kind == event.kind and same_turn and not event.alone


def _pause(session: Session, event: Event, settings: Settings) -> None:
    """The turn has stopped, but background work will wake it, so it is not finished."""
    _take_back_finish(session)
    session.began, session.paused = session.began or event.at, event.at


def _teammate_idle(session: Session, event: Event, settings: Settings) -> None:
    """A teammate that goes idle wakes its lead, and no other event says so."""
    open_requests.close_actor(session, event)
    if session.role:  # This is the teammate's own session.
        _drop_finish(session)
        return
    remember(session.idle_teammates, event.actor, bool(event.lead))
    session.teammates = max(session.teammates, 1)
    is_at_rest = session.paused or session.began is None
    if is_at_rest and not session.ended and not session.is_marked_after(event.at, TURN):
        _pause(session, event, settings)


def _busy(session: Session, event: Event, settings: Settings) -> None:
    wait = session.wait
    if wait and not (session.ended or wait.echoed) and event.at - wait.since < LONGEST_HOLD:
        wait.due = max(wait.due, event.at + RECHECK)


def _idle(session: Session, event: Event, settings: Settings) -> None:
    if (wait := session.wait) and not wait.blocked:
        wait.echoed = True


def _stop(session: Session, event: Event, settings: Settings) -> None:
    open_requests.close_all(session, event)
    if not session.is_marked_after(event.at, TURN):
        session.mark(TURN, event.at)
        _drop_finish(session)
        session.began = session.paused = session.stumbled = None
        session.self_driven = False
    if event.turn and event.type == "stop":
        remember(session.past_turns, event.turn, event.at)


def _end(session: Session, event: Event, settings: Settings) -> None:
    if session.is_marked_after(event.at, EVERYTHING):
        return
    if event.quit:
        _stop(session, event, settings)
    open_requests.close_all(session, event)
    session.ended = True
    session.began = session.paused = session.stumbled = None
    if (wait := session.wait) and not wait.blocked:
        wait.due, wait.owed = min(wait.due, event.at), True


def _carry_on(session: Session, event: Event, lag: float) -> None:
    """Work after a finish shows that it was none: another hook blocked it, or a goal goes on."""
    wait = session.wait
    if wait and not (event.actor or session.ended) and event.at > wait.since + lag:
        _take_back_finish(session)


def _take_back_finish(session: Session) -> None:
    """The turn goes on. A finish that came before a self-driven turn is not that turn's."""
    wait = session.wait
    if wait and not wait.blocked and not (session.self_driven and wait.turn != session.turn):
        session.began = wait.since - (wait.length or 0)
        session.wait = None


def _drop_finish(session: Session) -> None:
    if session.wait and not session.wait.blocked:
        session.wait = None


_HANDLERS: dict[str, Callable[[Session, Event, Settings], str | None]] = {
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
    "pause": _pause,
    "teammate_idle": _teammate_idle,
    "busy": _busy,
    "idle": _idle,
    "stop": _stop,
    "end": _end,
}
