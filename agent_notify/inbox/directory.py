"""Who can be written to: the sessions that hooks know, and those that have called a tool."""

import time
from contextlib import closing
from dataclasses import replace
from typing import Any

from agent_notify import agents
from agent_notify.core.session import Session
from agent_notify.inbox.store import Inbox
from agent_notify.store import manifest
from agent_notify.store.history import History
from agent_notify.worker.sessions import NotFound, has_quit, named, still_open


def everyone(inbox: Inbox) -> list[Session]:
    history = History(inbox.state)
    with closing(history.db):
        known = {session.key: session for session in history.sessions() if not session.role}
        for session in known.values():
            session.ended = session.ended or has_quit(history, session)
    for noted in inbox.noted_sessions():
        known[noted.key] = merged(known.get(noted.key), noted)
    return list(known.values())


def merged(hooked: Session | None, noted: Session) -> Session:
    """Hooks know more, unless a tool call shows that the session has come back since."""
    if not hooked or hooked.role:
        return noted
    if noted.updated <= hooked.updated:
        return hooked
    return noted if is_offline(hooked) else replace(hooked, updated=noted.updated)


def is_offline(session: Session) -> bool:
    return session.ended or not still_open([session], time.time())


def state(session: Session) -> str:
    return "offline" if is_offline(session) else session.state


def has_inbox(inbox: Inbox, agent: str, installed: bool) -> bool:
    """A script reads its messages with the command line."""
    is_a_script = not installed and agent not in agents.FIRST_NAMES
    return is_a_script or "inbox" in manifest.grant_of(inbox.state, agent, True)


def find(sessions: list[Session], name: str) -> Session:
    """An open session if one fits, since a month of closed ones makes every name ambiguous."""
    exact = [session for session in sessions if session.id == name]
    try:
        return named(exact or [each for each in sessions if not is_offline(each)], name)
    except NotFound:
        try:
            return named(sessions, name)
        except NotFound:
            fix = "The list_agents tool and `agent-notify inbox agents` show who is there."
            raise NotFound(f"No recipient is called {name[:80]!r}. {fix}", []) from None


def listing(inbox: Inbox, sessions: list[Session]) -> list[dict[str, Any]]:
    """The open sessions, then the ten latest that are offline and any others that have messages."""
    latest = sorted(sessions, key=lambda session: -session.updated)
    offline = [session for session in latest if is_offline(session)]
    shown = [session for session in latest if not is_offline(session)] + offline[:10]
    shown += [session for session in offline[10:] if inbox.pending(session.key)]
    return [
        {
            "session": session.id,
            "agent": session.agent,
            "project": session.project,
            "state": state(session),
            "pending": inbox.pending(session.key),
        }
        for session in shown
    ]
