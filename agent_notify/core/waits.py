"""Folds a session's events into the one wait that it may have.

What each event does, by the session's state ("-" is no change):

    event           | idle     working   blocked                finished or failed
    ----------------+------------------------------------------------------------------------
    prompted        | working  -         working                working
    resumed, a tick | working  -         closes its requests    working (1)
    tool_started    | -        -         -                      working, as the turn goes on
    request_opened  | blocked  blocked   adds a request         blocked
    request_hinted  | (2)      (2)       confirms the wait      (2)
    request_closed  | -        -         closes that request    working, if 2 s have passed
    actor_started   | working  -         -                      working
    actor_done      | -        -         closes its requests    -
    turn_ended      | (3)      (3)       closes its requests, then (3)    (3), unless a repeat
    turn_paused     | working  -         -                      working
    teammate_idle   | working  -         closes its requests    working
    agent_busy      | -        -         extends the hold       extends the hold
    agent_idle      | -        -         -                      ends the extending
    interrupted     | -        idle      idle                   idle
    session_ended   | ended    ended     ended                  told at once, unless the user quit

(1) The finish stays if nobody prompted the new turn and more such turns are to come.
(2) It is blocked on an unnamed request, unless this turn has asked and the hint only trails that.
(3) It is finished or failed, unless a request is still open, background work will wake the turn,
    no person waits for this session, or nobody prompted the turn and more are to come.

A wait that is seen loses its alerts: a blocked one only until another request joins it. `arrived`
makes a finish or failure seen, and `seen` any wait. A blocked session goes back to work when its
last request closes. `model_failed` and `model_succeeded` only note whether the agent is retrying,
and `session_started` reopens a session. `relay_closed` ends a relayed session with its wait, and
`relay_lapsed` closes its requests.

Hooks race each other, so events can arrive late. Each carries its own time. An event that closes
requests closes only earlier ones, and leaves a mark that voids an earlier one arriving after it.
"""

from collections.abc import Callable
from dataclasses import replace

from agent_notify.core import requests
from agent_notify.core.events import Event, EventType
from agent_notify.core.requests import EVERYTHING
from agent_notify.core.session import TURN, Session, Wait, remember
from agent_notify.core.settings import Settings

RACE = 2.0  # How late an asynchronous hook may report.
RECHECK = 0.2
LONGEST_HOLD = 600.0  # Agents give up on another tool's hook within this time.


def fold(session: Session, event: Event, settings: Settings) -> str:
    """Apply `event`. For a request or finish that is no wait, return the reason."""
    if _is_of_a_past_turn(session, event):
        return "out_of_order" if event.type in ("request_opened", "turn_ended") else ""
    if event.type not in ("arrived", "seen"):
        session.updated = max(session.updated, event.at)
    reason = _HANDLERS[event.type](session, event, settings)
    requests.derive_wait(session, settings.hold.blocked)
    if event.type == "request_hinted" and (wait := session.wait) and wait.is_blocked:
        wait.hinted = True
        wait.confirmed = wait.confirmed or event.certain
    return reason or ""


def reason_for_end(wait: Wait, event: Event) -> str:
    """Why `event` ended `wait`."""
    if wait.must_tell or event.alone:
        return "replaced"
    if event.type in ("interrupted", "session_ended"):
        return event.type
    is_by_the_user = event.type in ("prompted", "session_started", "relay_closed")
    return "answered" if wait.is_blocked or is_by_the_user else "continued"


def rewind(session: Session, now: float) -> None:
    """After the clock stepped back, nothing that has happened may lie in the future."""
    step = session.updated - now
    if step > 0:
        session.updated = now
        session.marks.clear()
        session.began = session.began and session.began - step
        session.paused = session.paused and now
        session.retrying_since = session.retrying_since and now
        for request in session.requests.values():
            request.at -= step + RACE
        if wait := session.wait:
            wait.since = wait.since - step - RACE
            wait.due = wait.due - step


def _is_of_a_past_turn(session: Session, event: Event) -> bool:
    if event.actor or event.type == "session_ended" or event.turn not in session.past_turns:
        return False
    # A teammate wakes its lead under the id of the last turn, even if the user interrupted that.
    may_go_on = session.teammates or event.teammates or event.certain
    return not (may_go_on and event.turn == session.turn)


def _start_session(session: Session, event: Event, settings: Settings) -> None:
    if session.ended and not session.is_marked_after(event.at, EVERYTHING):
        session.ended = False
        session.wait = None


def _begin_turn(session: Session, event: Event, settings: Settings) -> None:
    wait = session.wait
    if wait and not wait.is_blocked and event.turn and event.turn == wait.turn:
        return  # This is the prompt of a turn that has already ended.
    is_tick = event.unprompted or event.key in session.wakers
    is_from_user = event.type == "prompted" and not is_tick
    if is_from_user:
        requests.close_all(session, event)
    else:
        requests.close_actor(session, event)
    if session.is_marked_after(event.at, TURN):
        return
    session.mark(TURN, event.at)
    session.enter_turn(event.turn, event.at)
    if event.type == "prompted":
        session.has_asked = False
        session.retrying_since = None
    # A wake-up that joins a running or paused turn leaves it as whoever began it.
    if is_from_user or session.began is None:
        session.self_driven = is_tick and settings.quiet.self_driven
    if wait and not wait.is_blocked and session.self_driven and session.wakers:
        wait.hinted = True  # The agent is busy with the tick, and the finish is still true.
    else:
        _drop_finish(session)
    session.ended = session.ended and session.is_marked_after(event.at, EVERYTHING)
    session.began = session.began or event.at
    session.paused = None


def _start_tool(session: Session, event: Event, settings: Settings) -> None:
    requests.note_call(session, event)
    _take_back_finish_if_working(session, event, lag=0)


def _open_request(session: Session, event: Event, settings: Settings) -> str:
    return requests.open_one(session, event)


def _take_hint(session: Session, event: Event, settings: Settings) -> None:
    requests.take_hint(session, event)


def _close_request(session: Session, event: Event, settings: Settings) -> None:
    requests.close_one(session, event)
    _take_back_finish_if_working(session, event, lag=RACE)


def _start_actor(session: Session, event: Event, settings: Settings) -> None:
    """One that runs in the background may be heard of only after its session's turn has stopped."""
    remember(session.subagents, event.actor, event.at)
    if session.began is None and not session.ended:
        _pause_turn(session, event, settings)


def _close_actor(session: Session, event: Event, settings: Settings) -> None:
    session.subagents.pop(event.actor, None)
    # The hook for a batch of calls may start after the next request's, which must stay open.
    requests.close_batch(session, event)
    requests.close_actor(session, replace(event, at=event.at - RACE) if event.batch else event)


def _note_retrying(session: Session, event: Event, settings: Settings) -> None:
    has_ended = session.wait and not session.wait.is_blocked and session.wait.turn == event.turn
    if not has_ended and not session.is_marked_after(event.at, TURN):
        session.enter_turn(event.turn, event.at)
        session.retrying_since = event.at if event.type == "model_failed" else None


def _end_turn(session: Session, event: Event, settings: Settings) -> str | None:
    requests.close_actor(session, event)
    if event.actor:
        return "subagent"
    if session.is_marked_after(event.at, TURN):
        return "out_of_order"
    session.mark(TURN, event.at)
    session.enter_turn(event.turn, event.at)
    session.retrying_since = session.paused = None
    if event.kind == "finished":
        session.wakers = event.wakers
        session.teammates = event.teammates
    if event.reason or (event.kind == "finished" and session.subagents):
        _pause_turn(session, event, settings)
        return event.reason or "background_work"
    session.subagents = {}
    began = session.began
    session.began = None
    if event.alone:
        session.requests = {}
        session.ended = False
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
        due=max(event.at + hold, event.missed_until),
        missed=bool(event.missed_until),
        turn=event.turn,
        key=event.key,
        cause=event.cause,
        text=event.text,
        length=event.at - began if began else None,
    )
    return None


def _repeats(wait: Wait, event: Event) -> bool:
    """Failures in a row are one wait, even where the agent gives each retry a new turn id."""
    same_turn = event.kind == "failed" or (wait.turn, wait.key) == (event.turn, event.key)
    return wait.kind == event.kind and same_turn and not event.alone


def _pause_turn(session: Session, event: Event, settings: Settings) -> None:
    """The turn has stopped, but background work will wake it, so it is not finished."""
    _take_back_finish(session)
    session.began = session.began or event.at
    session.paused = event.at


def _note_idle_teammate(session: Session, event: Event, settings: Settings) -> None:
    """A teammate that goes idle wakes its lead, and no other event says so."""
    requests.close_actor(session, event)
    if session.role:  # This is the teammate's own session.
        _drop_finish(session)
        return
    remember(session.idle_teammates, event.actor, bool(event.lead))
    session.teammates = max(session.teammates, 1)
    is_at_rest = session.paused or session.began is None
    if is_at_rest and not session.ended and not session.is_marked_after(event.at, TURN):
        _pause_turn(session, event, settings)


def _extend_hold(session: Session, event: Event, settings: Settings) -> None:
    wait = session.wait
    if wait and not (session.ended or wait.hinted) and event.at - wait.since < LONGEST_HOLD:
        wait.due = max(wait.due, event.at + RECHECK)


def _confirm_finish(session: Session, event: Event, settings: Settings) -> None:
    if (wait := session.wait) and not wait.is_blocked:
        wait.hinted = True


def _abandon_turn(session: Session, event: Event, settings: Settings) -> None:
    requests.close_all(session, event)
    if not session.is_marked_after(event.at, TURN):
        session.mark(TURN, event.at)
        _drop_finish(session)
        session.began = session.paused = session.retrying_since = None
        session.self_driven = False
        session.subagents = {}
    if event.turn and event.type == "interrupted":
        remember(session.past_turns, event.turn, event.at)


def _end_session(session: Session, event: Event, settings: Settings) -> None:
    if session.is_marked_after(event.at, EVERYTHING):
        return
    if event.quit:
        _abandon_turn(session, event, settings)
    requests.close_all(session, event)
    session.ended = True
    session.began = session.paused = session.retrying_since = None
    if (wait := session.wait) and not wait.is_blocked:
        wait.due = min(wait.due, event.at)
        wait.must_tell = True


def _end_relayed_session(session: Session, event: Event, settings: Settings) -> None:
    """Only a waiting session is known on the desktop, so it ends with its wait."""
    _end_session(session, replace(event, quit=True), settings)


def _note_seen(session: Session, event: Event, settings: Settings) -> None:
    wait = session.wait
    if not wait or wait.id != event.key:
        return  # The user meant a wait that has ended since.
    if event.type == "arrived":
        wait.arrived_at = event.at
    if event.type == "seen" or not wait.is_blocked:
        wait.seen = True
        for request in session.open_requests:
            request.seen = True
    session.ended = session.ended or (session.one_shot and session.is_seen)


def _take_back_finish_if_working(session: Session, event: Event, lag: float) -> None:
    """Work after a finish shows that it was none: another hook blocked it, or a goal goes on."""
    wait = session.wait
    if wait and not (event.actor or session.ended) and event.at > wait.since + lag:
        _take_back_finish(session)


def _take_back_finish(session: Session) -> None:
    """The turn goes on. A finish that came before a self-driven turn is not that turn's."""
    wait = session.wait
    if wait and not wait.is_blocked and not (session.self_driven and wait.turn != session.turn):
        session.began = wait.since - (wait.length or 0)
        session.wait = None


def _drop_finish(session: Session) -> None:
    if session.wait and not session.wait.is_blocked:
        session.wait = None


_HANDLERS: dict[EventType, Callable[[Session, Event, Settings], str | None]] = {
    "session_started": _start_session,
    "prompted": _begin_turn,
    "resumed": _begin_turn,
    "tool_started": _start_tool,
    "request_opened": _open_request,
    "request_hinted": _take_hint,
    "request_closed": _close_request,
    "actor_started": _start_actor,
    "actor_done": _close_actor,
    "model_failed": _note_retrying,
    "model_succeeded": _note_retrying,
    "turn_ended": _end_turn,
    "turn_paused": _pause_turn,
    "teammate_idle": _note_idle_teammate,
    "agent_busy": _extend_hold,
    "agent_idle": _confirm_finish,
    "interrupted": _abandon_turn,
    "session_ended": _end_session,
    "arrived": _note_seen,
    "seen": _note_seen,
    "relay_closed": _end_relayed_session,
    "relay_lapsed": _close_actor,
}
