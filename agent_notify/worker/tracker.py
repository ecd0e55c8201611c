"""Follows each session: events and evidence in, notices opened and closed out."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from agent_notify import gate, waits
from agent_notify.agents import display_name, evidence
from agent_notify.model import Event, Notice, Origin
from agent_notify.session import Session, Wait
from agent_notify.store import processes, sessions
from agent_notify.worker import whereabouts
from agent_notify.worker.context import Context, new_token
from agent_notify.worker.outbox import Outbox
from agent_notify.worker.whereabouts import label

WATCH_EVERY = 0.5
GATE_LINGERS = 5.0


class Tracker:
    def __init__(self, context: Context, outbox: Outbox) -> None:
        self.context, self.history, self.outbox = context, context.history, outbox
        now = context.clock()
        # The last worker may have been killed between a headless run's end and its finish.
        live = self.history.unended_sessions() + self.history.recently_ended_sessions(now)
        self.sessions = {each.key: each for each in live if each.desk == context.desk}
        self.examined: set[str] = set()

    def take(self, event: Event, origin: Origin, installed: bool) -> Session | None:
        """Inside a transaction. Return the event's session, unless its agent was removed."""
        if not self.context.consent(event.agent, installed):
            name = display_name(event.agent)
            self.context.report_hourly(f"An event from {name} was dropped: it is not set up.")
            return None
        now = self.context.clock()
        event.at = min(now, event.at)
        session = self._session(event)
        waits.rewind(session, now)
        session.installed = installed
        self._describe(session, event, origin)
        for refined in evidence.refine(session, event):
            self._fold(session, refined)
        self.history.save_session(session)
        if event.lead and (lead := self._lead_of(event)):
            self._fold(lead, replace(event, session=lead.id, headless=False, title=""))
            self.history.save_session(lead)
        return session

    def tick(self) -> float | None:
        """Announce the waits whose hold is over. Return when to look again."""
        now = self.context.clock()
        for session in list(self.sessions.values()):
            if _needs_watching(session):
                self._watch(session, now)
            elif session.ended:
                del self.sessions[session.key]
                self.examined.discard(session.key)
        watched = filter(_needs_watching, self.sessions.values())
        return min((_next_look(session, now) for session in watched), default=None)

    def let_go(self, of_all: bool) -> None:
        """End the sessions of removed agents: the hooks that would have are no longer heard."""
        with self.history.transaction():
            for session in self.sessions.values():
                if of_all or not self.context.consent(session.agent, session.installed):
                    self._fold(session, Event("end", self.context.clock(), quit=True))
                    self.history.save_session(session)

    def end_the_lapsed(self) -> None:
        """Most sessions that are killed, and many scripts, never say that they have ended."""
        now = self.context.clock()
        unended = [session for session in self.sessions.values() if not session.ended]
        still_open = {session.key for session in sessions.still_open(unended, now)}
        with self.history.transaction():
            for session in unended:
                if session.key not in still_open:
                    self._fold(session, Event("end", session.updated))
                    self.history.save_session(session)

    def mind_the_gates(self) -> None:
        self._mind_gate(gate.TOOL_CALLS, _needs_tool_calls)
        self._mind_gate(gate.RETRIES, lambda session: bool(session.stumbled))

    def _mind_gate(self, name: str, needs_it: Callable[[Session], bool]) -> None:
        """Close it a while after the last session, of any desktop, has stopped needing it."""
        path = os.path.join(self.context.state, name)
        with suppress(OSError):
            if any(map(needs_it, self.sessions.values())):
                gate.hold_open(self.context.state, name)
            elif abs(time.time() - os.stat(path).st_mtime) > GATE_LINGERS:
                if any(map(needs_it, sessions.live(self.history))):
                    gate.hold_open(self.context.state, name)
                else:
                    os.unlink(path)

    def _session(self, event: Event) -> Session:
        fresh = Session(event.agent, event.session)
        stored = self.history.session(fresh.key) or fresh
        # A session can be resumed on another desktop, whose worker then knows better.
        if fresh.key not in self.sessions or stored.desk != self.context.desk:
            self.sessions[fresh.key] = stored
        return self.sessions[fresh.key]

    def _lead_of(self, event: Event) -> Session | None:
        live = (each for each in self.sessions.values() if each.agent == event.agent)
        return next((each for each in live if each.id.startswith(event.lead)), None)

    def _describe(self, session: Session, event: Event, origin: Origin) -> None:
        session.desk = self.context.desk
        session.forked = session.forked or event.forked
        if event.lead or not event.actor:
            session.role = "" if session.forked else event.role
        session.home = event.home or session.home
        session.wants_title = self.context.keeps(session.agent, "title")
        if event.transcript and not event.actor:
            session.transcript = event.transcript
        if event.type in ("call", "answer", "settle", "recover") and session.project:
            return  # These come with every tool call, and say nothing new.
        if event.cwd and not (event.actor and session.cwd):
            session.cwd = event.cwd
            session.project = whereabouts.project(event.cwd)
            session.branch = whereabouts.branch(event.working_folder or event.cwd)
            session.in_quiet_folder = self.context.is_quiet_folder(session.agent, event.cwd)
        whereabouts.complete(origin)
        session.origin = origin
        if session.key not in self.examined or not _same_process(session, event):
            self.examined.add(session.key)
            whereabouts.find_process(session, event, self.sessions.values())
            session.headless = False

    def _fold(self, session: Session, event: Event) -> None:
        session.headless = session.headless or event.headless
        session.title = label(event.title or session.title) if session.wants_title else ""
        if event.text:
            event.text = label(event.text, 400) if self.context.keeps(session.agent, "full") else ""
        before, was_open = session.wait, session.open_requests
        was_doubted = session.doubted_requests
        if event.id and not self.history.is_new(session.key, event.id, self.context.clock()):
            excuse = "duplicate"
        else:
            excuse = waits.fold(session, event, self.context.settings(session.agent))
        if excuse and event.kind:
            wait = Wait(event.id, event.kind, event.at, event.at, cause=event.cause)
            self.context.decline(_notice(session, wait), excuse)
        for request in was_doubted:
            if request.doubt and request not in session.requests.values():
                wait = Wait(request.id, request.kind, request.at, request.at)
                self.context.decline(_notice(session, wait), request.doubt)
        if before and before is not session.wait:
            self._close(session, before, waits.ending(before, event))
        elif before and before.token and was_open != session.open_requests:
            due = self.context.clock() + self.context.settings(session.agent).hold.blocked
            revised = replace(_notice(session, before), at=session.open_requests[0].at)
            before.token = self.outbox.revise(before.token, revised, due)

    def _close(self, session: Session, wait: Wait, reason: str) -> None:
        if not wait.token and reason == "replaced":
            self._announce(session, wait)
        if wait.token:
            self.outbox.close(wait.token, reason)
        else:
            self.context.decline(_notice(session, wait), reason)

    def _watch(self, session: Session, now: float) -> None:
        waits.rewind(session, now)
        if session.wait and not session.wait.token and now < session.wait.due:
            return
        events = evidence.observe(session, now)
        if not session.ended and not processes.alive(session):
            events = evidence.refine(session, Event("end", now))
        if events or _is_due(session, now):
            with self.history.transaction():
                for event in events:
                    self._fold(session, event)
                if session.wait and _is_due(session, now):
                    self._announce(session, session.wait)
                self.history.save_session(session)

    def _announce(self, session: Session, wait: Wait) -> None:
        notice = _notice(session, wait)
        wait.token = notice.token
        self.outbox.open(notice, due=min(wait.due, self.context.clock()))


def _same_process(session: Session, event: Event) -> bool:
    if event.pid or not session.born:
        return event.pid == session.pid
    return session.pid in session.origin.ancestors


def _is_due(session: Session, now: float) -> bool:
    return bool(session.wait and not session.wait.token and session.wait.due <= now)


def _needs_tool_calls(session: Session) -> bool:
    """They end a request, and show that a finish which is held for long was none."""
    wait = session.wait
    is_held_for_long = wait and not wait.token and wait.due > wait.since + waits.RACE
    return bool(session.requests or is_held_for_long)


def _needs_watching(session: Session) -> bool:
    wait = session.wait
    if (wait and not wait.token) or session.stumbled or session.doubted_requests:
        return True
    return bool(session.requests and session.pid) or evidence.is_in_doubt(session)


def _next_look(session: Session, now: float) -> float:
    wait = session.wait
    return wait.due if wait and not wait.token else now + WATCH_EVERY


def _notice(session: Session, wait: Wait) -> Notice:
    notice = notice_from(session, wait.kind, wait.since, wait.id)
    notice.length, notice.cause = wait.length, wait.cause
    notice.title, notice.text = session.title, wait.text
    if wait is session.wait:
        notice.requests = [
            {"request_id": request.id, "kind": request.kind, "text": request.text}
            for request in session.open_requests
        ]
    return notice


def notice_from(session: Session, kind: str, at: float, request_id: str) -> Notice:
    return Notice(
        token=new_token(),
        at=at,
        kind=kind,
        agent=session.agent,
        name=display_name(session.agent),
        session=session.id,
        request_id=request_id,
        project=session.project,
        branch=session.branch,
        headless=session.headless,
        in_quiet_folder=session.in_quiet_folder,
        installed=session.installed,
        place=session.key,
    )
