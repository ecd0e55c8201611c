"""What a person can do to a session, from a command or from `pick`. Nothing here prints."""

import os
import re
import time
from collections import defaultdict
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from agent_notify import agents, config, terminals
from agent_notify.channels.relay import clicks
from agent_notify.core.notices import Snooze
from agent_notify.core.session import Session
from agent_notify.errors import UserError
from agent_notify.spool import client
from agent_notify.spool.records import Spool
from agent_notify.store import grants
from agent_notify.store.history import History
from agent_notify.text import clean

LONGEST_NAME = 64
Json = dict[str, Any]


def go_to(history: History, session: Session) -> terminals.Arrival:
    arrival = clicks.go_to(history.state, history.terminal(session.key), os.environ)
    if arrival.reached != "none":
        with suppress(client.NoReply):  # The user is there, whether or not that can be noted.
            attend(history, [session], "visited")
    return arrival


def attend(history: History, sessions: list[Session], how: str) -> None:
    """Tell each session's worker that its wait was "visited" or "dismissed"."""
    by_login: dict[str, dict[str, str]] = defaultdict(dict)
    for session in sessions:
        if session.wait:
            by_login[session.login][session.key] = session.wait.id
    for login, waits in by_login.items():
        client.ask(str(history.state), how, None, waits, login)


def open_requests(history: History, session: Session) -> list[Json]:
    """Those that can be answered, the oldest first. Raises UserError, with the cause, for none."""
    reply = client.ask(str(history.state), "requests", None, {"key": session.key}, session.login)
    if found := [each for each in reply["requests"] if each["choices"]]:
        return found
    if not (session.wait and session.wait.is_blocked):
        raise UserError("That session is not asking anything.")
    can_be_allowed = agents.named(session.agent, session.neutral).takes_answers
    if can_be_allowed and "answer" not in grants.of(history.state, session.agent, True):
        raise UserError("Answering is off. `agent-notify setup --answer` switches it on.")
    raise UserError("That request can be answered only in its terminal: `agent-notify focus`.")


def answer(history: History, session: Session, request: str, choice: str, place: str) -> Json:
    """The "status" and "explanation" of what became of it."""
    fields = {"key": session.key, "request": request, "choice": choice, "place": place}
    return client.ask(str(history.state), "answer", None, fields, session.login)


def rename(history: History, session: Session, name: str) -> str:
    """Return the name that it then has. An empty one brings back the project and branch."""
    name = " ".join(clean(name).split())
    if len(name) > LONGEST_NAME:
        raise UserError(f"A name has at most {LONGEST_NAME} characters. Shorten it.")
    fields = {"key": session.key, "name": name}
    return str(client.ask(str(history.state), "rename", None, fields, session.login)["name"])


def snooze(history: History, scope: str, length: str, everything: bool) -> Snooze | None:
    """`length` is a duration, a time of day or "off". Return the snooze, or None for "off"."""
    now = time.time()
    until = _end_of(length.strip().lower(), now)
    new = Snooze(scope, until, everything) if until > now else None
    if new:
        history.snooze(new)
    else:
        history.end_snoozes(scope)
    for login in history.reconsider(now):
        Spool(history.state, login).wake_or_start()
    return new


def _end_of(length: str, now: float) -> float:
    if length == "off":
        return now
    if ":" not in length and not length.endswith(("am", "pm")):
        try:
            return now + config.parse_duration(length)
        except UserError as error:
            raise UserError(f"{error} A time such as 14:30, or off, will also do.") from None
    found = re.fullmatch(r"(\d\d?)(?::([0-5]\d))? ?([ap]m)?", length)
    if not found or int(found[1]) > (12 if found[3] else 24):
        raise UserError(f"Cannot read {length[:40]!r}: expected a time such as 14:30 or 2:30pm.")
    hour = int(found[1]) % 12 + (12 if found[3] == "pm" else 0) if found[3] else int(found[1]) % 24
    today = datetime.fromtimestamp(now)
    end = today.replace(hour=hour, minute=int(found[2] or 0), second=0, microsecond=0)
    return (end if end > today else end + timedelta(days=1)).timestamp()
