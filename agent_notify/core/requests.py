"""Opens and closes a session's requests, and derives its blocked wait from those that are open.

A request that nobody seems to be asked is kept with its doubt instead of being dropped, because
that is a guess. Evidence that the session waits clears the doubt.
"""

from collections.abc import Callable
from dataclasses import replace

from agent_notify.core.events import Event
from agent_notify.core.session import MEMORY, Request, Session, Wait, remember

UNNAMED = "?"  # The key of a request that is known only from a hint.
EVERYTHING = "*"  # The mark of an event that closed every request.


def open_one(session: Session, event: Event) -> str:
    """Open a request. If it was over before its event arrived, return the reason."""
    marks = [EVERYTHING, f"key {event.key}"]
    if not event.lasting:
        marks.append(f"actor {event.actor}")
    if session.is_marked_after(event.at, *marks):
        return "answered"
    if not event.actor:
        session.enter_turn(event.turn, event.at)
    if event.alone:
        session.requests = {}
        session.wait = None
    doubt = _doubt(session, event)
    if not doubt:
        session.requests.pop(UNNAMED, None)
    known = session.requests.get(event.key)
    twin = known if known and not (known.doubt or known.is_answered) else None
    if twin and not event.id and event.key != UNNAMED:
        twin.copies += 1
    # One that reads like the last is new if that has its answer, or if it waits for its own.
    if not known or (known.doubt and not doubt) or known.is_answered or event.asker:
        session.requests[event.key] = Request(
            actor=event.actor,
            at=event.at,
            lasting=event.lasting,
            id=event.id or session.next_request_id(event.turn),
            kind=event.kind,
            text=event.text,
            call=event.call,
            doubt=doubt,
            copies=twin.copies if twin else 1,
        )
    session.has_asked = session.has_asked or event.key != UNNAMED
    session.ended = False
    return ""


def take_hint(session: Session, event: Event) -> None:
    """Some front ends send only a hint. After a named request, one may come when that is over."""
    for key, request in session.requests.items():
        if event.key in ("", key):
            request.doubt = ""
    if not session.requests and (event.certain or not session.has_asked):
        open_one(session, replace(event, key=UNNAMED))


def note_call(session: Session, event: Event) -> None:
    running = session.calls.pop(event.key, [])
    remember(session.calls, event.key, list(dict.fromkeys([*running[-MEMORY:], event.call])))
    request = session.requests.get(event.key)
    if request and request.doubt == "answered":  # The request had only arrived before its own call.
        request.doubt = ""


def close_one(session: Session, event: Event) -> None:
    if event.key in session.calls:
        session.calls[event.key] = [call for call in session.calls[event.key] if call != event.call]
    request = session.requests.get(event.key)
    if request and event.call in request.ended_calls:
        return  # The end of one call can be heard of twice, and must not end its twin.
    if request and _leaves_a_twin(session, event, request):
        session.requests[event.key] = replace(
            request,
            id=session.next_request_id(event.turn),
            is_answered=False,
            copies=request.copies - 1,
            ended_calls=[*request.ended_calls, event.call],
        )
        return
    _close(session, event, f"key {event.key}", lambda key, _: key in (event.key, UNNAMED))


def close_batch(session: Session, event: Event) -> None:
    for ended in event.batch:
        _close(session, event, f"key {ended}", lambda key, _: key in (*event.batch, UNNAMED))


def close_all(session: Session, event: Event) -> None:
    _close(session, event, EVERYTHING, lambda key, request: True)


def close_actor(session: Session, event: Event) -> None:
    def ends(key: str, request: Request) -> bool:
        return key == UNNAMED or (request.actor == event.actor and not request.lasting)

    _close(session, event, f"actor {event.actor}", ends)


def derive_wait(session: Session, hold: float) -> None:
    """A blocked wait lasts while some request is open, and describes the oldest to tell."""
    wait = session.wait
    if not session.open_requests:
        if wait and wait.is_blocked:
            session.wait = None
        return
    oldest = session.requests_to_tell[0]
    if wait and wait.is_blocked and (oldest.seen or not wait.seen):
        wait.id = oldest.id
        wait.kind = oldest.kind
        wait.text = oldest.text
    else:
        session.wait = Wait(oldest.id, oldest.kind, oldest.at, oldest.at + hold, text=oldest.text)


def _leaves_a_twin(session: Session, event: Event, request: Request) -> bool:
    """Neither sign is enough: a hook can be installed twice, and a denied call never ends."""
    is_another_running = bool(session.calls.get(event.key))
    return request.copies > 1 and bool(event.call) and is_another_running and request.at <= event.at


def _doubt(session: Session, event: Event) -> str:
    if event.type == "request_hinted":
        return ""
    if event.reason or session.headless:
        return event.reason or "headless"
    # Every call with this input is over, unless the hook for another is still on its way.
    return "answered" if session.calls.get(event.key) == [] else ""


def _close(session: Session, event: Event, mark: str, ends: Callable[[str, Request], bool]) -> None:
    session.mark(mark, event.at)
    session.requests = {
        key: request
        for key, request in session.requests.items()
        if request.at > event.at or not ends(key, request)
    }
