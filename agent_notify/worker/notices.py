"""Makes the notices that tell of a session."""

import os

from agent_notify import agents
from agent_notify.core.notices import Notice
from agent_notify.core.session import Session, Wait


def new_token() -> str:
    return os.urandom(16).hex()


def of_session(session: Session, kind: str, at: float, request_id: str) -> Notice:
    return Notice(
        token=new_token(),
        at=at,
        kind=kind,
        agent=session.agent,
        agent_label=agents.label(session.agent),
        session=session.id,
        request_id=request_id,
        project=session.project,
        branch=session.branch,
        session_name=session.name,
        host=session.host,
        headless=session.headless,
        in_quiet_folder=session.in_quiet_folder,
        installed=session.installed,
        variable_names=session.variable_names,
        terminal=session.key,
    )


def of_wait(session: Session, wait: Wait) -> Notice:
    notice = of_session(session, wait.kind, wait.since, wait.id)
    notice.length, notice.cause = wait.length, wait.cause
    notice.title, notice.text = session.title, wait.text
    if wait is session.wait:
        notice.requests = [
            {"request_id": request.id, "kind": request.kind, "text": request.text}
            for request in session.open_requests
        ]
    return notice
