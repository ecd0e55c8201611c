"""What Claude Code's own files add to its hooks.

The status file shows whether a dialog is up and whether a Stop was final. The team's files show
whether a teammate works. The transcript shows who began a turn, and holds the generated title.
"""

import os
import time
from dataclasses import replace
from itertools import takewhile

from agent_notify.agents.claude import status as status_file
from agent_notify.agents.claude import team as team_files
from agent_notify.agents.claude.events import WAITS_FOR_ENTER
from agent_notify.agents.claude.status import Status
from agent_notify.agents.transcripts import entries_backwards, time_of
from agent_notify.core.events import Event
from agent_notify.core.session import Session, Wait
from agent_notify.fields import text

FLICKER = 0.25  # Between two dialogs the file may say "busy" for a moment.
HOST_DECIDES = 1.0  # A program that answers requests by itself does so within this time.
TRANSCRIPT_LAGS = 0.5  # A very short turn can end this long before its prompt is written there.
WAKE_UP = 5.0  # A lead that a teammate wakes is at work within this time.


def refine(session: Session, event: Event) -> list[Event]:
    if event.type not in ("request_opened", "request_hinted", "turn_ended", "agent_idle"):
        return [event]
    if event.key == WAITS_FOR_ENTER:  # It is no dialog, so the status file will not confirm it.
        return [event, Event("request_hinted", event.at, key=event.key)]
    status = status_file.read(session)
    if status and status.is_background:
        session.nested = False  # Its service may descend from whichever session started that.
    if event.type == "agent_idle":
        # The reminder never comes while a subagent runs, so nothing is left to wake the turn.
        is_busy = session.teammates or (status and status.value == "busy")
        return [_finish(session, event.at)] if session.paused and not is_busy else [event]
    if event.type == "request_hinted" and status:
        event = replace(event, certain=status.value == "waiting")
    if event.teammates and _has_working_teammate(session, event):
        event = replace(event, reason="background_work")
    if event.wakers and session.self_driven:
        event = replace(event, typed=_was_typed(session, event.turn))
    if session.wants_title:
        event = replace(event, title=_title(session))
    return [event]


def observe(session: Session, now: float) -> list[Event]:
    wait = session.wait
    status = status_file.read(session)
    if status and status.value == "waiting" and session.doubted_requests:
        return (
            [Event("request_hinted", now, certain=True)]
            if now - status.since >= HOST_DECIDES
            else []
        )
    if wait and wait.is_blocked:
        return _follow_dialogs(session, wait, status, now) if status else []
    if session.paused and session.teammates:
        return [_finish(session, now)] if _has_team_stopped(session, status, now) else []
    if not wait or wait.kind != "finished" or wait.token or wait.hinted:
        return []
    if session.teammates:
        return (
            [Event("turn_paused", now)] if _is_team_busy(session, status, wait.since, now) else []
        )
    return [Event("agent_busy", now)] if status and status.value == "busy" else []


def is_in_doubt(session: Session) -> bool:
    return bool(session.paused and session.teammates)


def _follow_dialogs(session: Session, wait: Wait, status: Status, now: float) -> list[Event]:
    if status.value == "waiting" and not wait.confirmed:
        return [Event("request_hinted", now, certain=True)]
    if status.value == "waiting":
        return _passed_dialogs(session, status)
    if wait.confirmed and now - status.since >= FLICKER:
        actors = {request.actor for request in session.requests.values()}
        return [Event("actor_done", status.since, actor=actor) for actor in actors]
    # No dialog so far: another hook may have allowed the call. If the file is wrong, the
    # Notification that follows ends the hold.
    return [] if wait.hinted or wait.token else [Event("agent_busy", now)]


def _passed_dialogs(session: Session, status: Status) -> list[Event]:
    """Dialogs come up in turn, so a question on screen shows that earlier approvals are over."""
    requests = sorted(session.requests.items(), key=lambda entry: entry[1].at)
    earlier = list(takewhile(lambda entry: entry[1].kind == "approval", requests))
    if not status.shows_question or len(earlier) == len(requests):
        return []
    return [
        Event("request_closed", status.since, actor=request.actor, key=key)
        for key, request in earlier
        if request.at < status.since
    ]


def _finish(session: Session, at: float) -> Event:
    """The finish of a paused turn that nothing has woken."""
    finish = Event("turn_ended", at, turn=session.turn, kind="finished")
    return replace(finish, wakers=session.wakers, teammates=session.teammates)


def _has_working_teammate(session: Session, stop: Event) -> bool:
    team = team_files.read(session, stop.at)
    if team and (team.has_panes or team.is_working):
        return team.is_working
    return len(session.idle_teammates) < stop.teammates


def _is_team_busy(session: Session, status: Status | None, since: float, now: float) -> bool:
    team = team_files.read(session, now)
    if team and team.is_working:
        return True
    # The status file follows teammates in the lead's process, and says busy while any other lives.
    if team.has_panes if team else any(session.idle_teammates.values()):
        return _was_woken_after(session, since)
    return bool(status and status.value == "busy")


def _has_team_stopped(session: Session, status: Status | None, now: float) -> bool:
    """Whether the lead is certainly not going to be woken, as when a teammate was killed."""
    paused = session.paused or now
    if status and status.value in ("idle", "shell"):
        return now - max(paused, status.since) >= WAKE_UP
    team = team_files.read(session, now)
    if not team or not team.has_panes or team.is_working or _was_woken_after(session, paused):
        return False
    return now - max(paused, team.changed) >= WAKE_UP


def _was_woken_after(session: Session, at: float) -> bool:
    """Whatever starts or continues a turn is written to the transcript as a user's message."""
    for entry in entries_backwards(session.transcript, b'"user"'):
        if text(entry, "type") == "user":
            return time_of(entry) > at
    return False


def _was_typed(session: Session, turn: str) -> bool:
    """The user may type the very prompt that is scheduled."""
    deadline = time.monotonic() + TRANSCRIPT_LAGS
    while not (origin := _origin_of(session, turn)) and os.path.exists(session.transcript):
        if time.monotonic() > deadline:
            break
        time.sleep(0.05)
    return origin == "human"


def _origin_of(session: Session, turn: str) -> str:
    entries = entries_backwards(session.transcript, b'"turnOrigin"')
    ours = (entry for entry in entries if text(entry, "promptId") == turn)
    return text(next(ours, None), "turnOrigin")


def _title(session: Session) -> str:
    """The user's own name for the session, else the generated one."""
    entries = list(entries_backwards(session.transcript, b'-title"', most=512 * 1024))
    own = [text(entry, "customTitle") for entry in entries]
    generated = [text(entry, "aiTitle") for entry in entries]
    return next(filter(None, [*own, session.title, *generated]), "")
