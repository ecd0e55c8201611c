"""Who can be written to: the sessions that hooks know, and those that have called a tool."""

import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from typing import Any

from agent_notify.inbox.store import Inbox
from agent_notify.session import Session
from agent_notify.store import lookup, record
from agent_notify.store.history import History
from agent_notify.store.sessions import still_open


def note(inbox: Inbox, session: Session) -> None:
    """Keep `session` addressable, even if its hooks do not run or the history lets it go."""
    query = """
        INSERT INTO agents VALUES (:agent, :id, :updated, :project, :desk, :pid, :born)
        ON CONFLICT (agent, id) DO UPDATE
        SET (seen, project, desk, pid, born) = (:updated, :project, :desk, :pid, :born)
        WHERE seen < :updated
    """
    inbox.db.execute(query, vars(session))


def everyone(inbox: Inbox) -> list[Session]:
    history = History(inbox.state)
    with closing(history.db):
        return list(merged(inbox, history.sessions()).values())


def merged(inbox: Inbox, hooked: Iterable[Session]) -> dict[str, Session]:
    """By key. Hooks know more, unless a tool call shows that a session has come back since."""
    known = {session.key: session for session in hooked if not session.role}
    for agent, id, seen, project, desk, pid, born in inbox.db.execute("SELECT * FROM agents"):
        called = Session(agent, id, seen, project=project, desk=desk, pid=pid, born=born)
        session = known.setdefault(called.key, called)
        if seen > session.updated:
            known[called.key] = called if is_offline(session) else replace(session, updated=seen)
    return known


def is_offline(session: Session) -> bool:
    return session.ended or not still_open([session], time.time())


def state(session: Session) -> str:
    return "offline" if is_offline(session) else session.state


def has_inbox(inbox: Inbox, agent: str) -> bool:
    """An agent that setup cannot wire reads its mail with the command line."""
    return agent not in record.WIRABLE or "inbox" in record.consent(inbox.state, agent, True)


def find(sessions: list[Session], name: str) -> Session:
    """An open session if one fits, since a month of closed ones makes every name ambiguous."""
    exact = [session for session in sessions if session.id == name]
    try:
        return lookup.one(exact or [each for each in sessions if not is_offline(each)], name)
    except lookup.NotFound:
        try:
            return lookup.one(sessions, name)
        except lookup.NotFound:
            fix = "The list_agents tool and `agent-notify inbox agents` show who is there."
            raise lookup.NotFound(f"No recipient is called {name[:80]!r}. {fix}") from None


def listing(inbox: Inbox, sessions: list[Session]) -> list[dict[str, Any]]:
    """The open sessions, then the ten latest that are offline and any others that have mail."""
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
