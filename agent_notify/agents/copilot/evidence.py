"""Copilot CLI has no hook for an answer, an interrupt or a failure. Its transcript has them."""

import os
from collections.abc import Iterator
from dataclasses import replace

from agent_notify.agents import evidence, transcripts
from agent_notify.agents.base import cause_of_status
from agent_notify.core.events import Event
from agent_notify.core.session import Session
from agent_notify.fields import pick, text

LAST_RETRY = 60.0  # Longer than any pause between Copilot's retries.
REFUSAL = 1.0  # A request that Copilot refuses by itself is over within this time.
WAKES_WITHIN = 20.0  # A session goes back to work this soon after its last subagent is done.


def refine(session: Session, event: Event) -> list[Event]:
    event = replace(event, headless=evidence.has_flag(session, "-p", "--prompt"))
    if event.unprompted:
        session.wakers = ["schedule"]  # `/every` can be typed after the last finish, with no hook.
    if event.type == "request_opened" and event.kind == "approval":
        # A subagent's request looks like any other, so only the transcript can close one safely.
        is_asking = _is_asking(session)
        reason = "not_asked" if is_asking is False else ""
        return [replace(event, lasting=is_asking is not None, reason=reason)]
    if event.type == "request_closed":
        request = session.requests.get(event.key)
        return [] if request and request.lasting and _is_asking(session) else [event]
    if event.type == "turn_ended":
        wakers = ["schedule"] if _has_ticks_to_come(session, event.at) else []
        return [*_answers(session, event.at), replace(event, wakers=wakers)]
    if event.type == "session_ended":
        has_failed = event.reason == "error" and session.began
        failure = [Event("turn_ended", event.at, kind="failed")] if has_failed else []
        if event.reason and not event.certain and evidence.has_flag(session, "--acp"):
            return _ending(session) or failure  # Under an editor it says this after every turn.
        return [*(_ending(session) or failure), evidence.with_quit(session, event)]
    return [event]


def observe(session: Session, now: float) -> list[Event]:
    if ending := _ending(session):
        return ending
    has_given_up = session.retrying_since and now - session.retrying_since >= LAST_RETRY
    if has_given_up and not os.path.exists(session.transcript):
        return [Event("turn_ended", now, kind="failed")]
    return [*_answers(session, now), *_subagents_done(session, now)]


def is_in_doubt(session: Session) -> bool:
    return bool(session.began and session.transcript)


def _ending(session: Session) -> list[Event]:
    """A failure or an interrupt of the present turn."""
    if not session.began:
        return []
    for entry in transcripts.recent_entries(session.transcript, b'"session.error"', b'"abort"'):
        kind = text(entry, "type")
        at = transcripts.time_of(entry)
        if kind not in ("session.error", "abort") or text(entry, "agentId"):
            continue
        if at < session.turn_changed:
            break
        at = max(at, session.updated)
        if kind == "abort":
            return [Event("interrupted", at)]
        cause = cause_of_status(text(entry, "data", "statusCode"))
        return [Event("turn_ended", at, kind="failed", cause=cause, id=text(entry, "id"))]
    return []


def _has_ticks_to_come(session: Session, now: float) -> bool:
    """A schedule that sets its own pace has another tick only if the model has asked for one."""
    latest: dict[str, object] = {}
    for entry in transcripts.entries_backwards(session.transcript, b'"session.schedule_'):
        if text(entry, "type").startswith("session.schedule_"):
            latest.setdefault(text(entry, "data", "id"), pick(entry, "data"))

    def will_tick(schedule: object) -> bool:
        if isinstance(next_run := pick(schedule, "nextRunAt"), int | float):
            return next_run / 1000 > now
        return pick(schedule, "recurring") is True and not pick(schedule, "selfPaced")

    return any(map(will_tick, latest.values()))


def _is_asking(session: Session) -> bool | None:
    """Whether a request for permission is open, or None if the transcript tells of none."""
    answered = set()
    for entry in transcripts.entries_backwards(session.transcript, b'"permission.'):
        kind = text(entry, "type")
        request = text(entry, "data", "requestId")
        if transcripts.time_of(entry) < (session.began or 0):
            break
        if kind == "permission.completed":
            answered.add(request)
        elif kind == "permission.requested" and request not in answered:
            return True
    return False if answered else None


def _answers(session: Session, now: float) -> Iterator[Event]:
    approvals = {key: each for key, each in session.requests.items() if each.kind == "approval"}
    is_asking = _is_asking(session) if approvals else None
    for key, request in session.requests.items():
        if key not in approvals:
            if _last_response(session) > request.at:
                yield Event("request_closed", now, key=key)
        elif is_asking is False or (is_asking is None and request.lasting):
            yield Event("request_closed", now, key=key)
        elif is_asking and request.doubt and now - request.at >= REFUSAL:
            yield Event("request_hinted", now, key=key, certain=True)


def _last_response(session: Session) -> float:
    """When the user last answered a question or a plan."""
    entries = transcripts.recent_entries(session.transcript, b'"human_response.recorded"')
    return transcripts.time_of(next(entries, None))


def _subagents_done(session: Session, now: float) -> Iterator[Event]:
    """One that fails or is stopped has no hook, and must not hold the finish back for ever."""
    if not session.paused:
        return
    if not session.subagents and now - session.updated >= WAKES_WITHIN:
        yield Event("turn_ended", now, kind="finished")
    words = (b'"subagent.completed"', b'"subagent.failed"')
    for entry in transcripts.recent_entries(session.transcript, *words):
        actor = text(entry, "agentId")
        if transcripts.time_of(entry) > session.subagents.get(actor, now):
            yield Event("actor_done", now, actor=actor)
