"""What a person can do to a session, from a command or from `pick`. Nothing here prints."""

import json
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NoReturn

from agent_notify import agents, paths, terminals
from agent_notify.agents.base import mark_of_an_agent
from agent_notify.core.notices import Snooze
from agent_notify.core.session import Session
from agent_notify.errors import UserError
from agent_notify.spool import client
from agent_notify.spool.records import Spool
from agent_notify.store import manifest
from agent_notify.store.history import DAY, History
from agent_notify.system import processes
from agent_notify.text import clean

LONGEST_NAME = 64
LONGEST_REASON = 2000
TO_THE_TERMINAL = "Answer it in its terminal: `agent-notify focus`."
Json = dict[str, Any]


def go_to(history: History, session: Session) -> terminals.Arrival:
    terminal = history.terminal(session.key)
    if terminal.far_end:
        from agent_notify.relay import clicks

        arrival = clicks.go_to(history.state, terminal)
    else:
        arrival = terminals.go_to(terminal)
    if arrival.reached != "none":
        with suppress(client.NoReply):  # The user is there, whether or not that can be noted.
            note_arrival(history, session)
    return arrival


def attach_command(history: History, session: Session, arrival: terminals.Arrival) -> list[str]:
    """What shows the session in the caller's own terminal, if no other terminal has it."""
    if not session.host:
        return terminals.attach_command(history.terminal(session.key))
    from agent_notify.cli.relay import machines

    return machines.attach_command(history.state, session) if arrival.reached == "none" else []


def attach(command: list[str]) -> NoReturn:
    """Become that command. From a pane of another server, tmux would otherwise refuse."""
    sys.stdout.flush()
    if sys.platform == "win32":  # There, `exec` would hand the console back to the shell.
        sys.exit(subprocess.call(command))
    os.execvpe(
        command[0], command, {name: os.environ[name] for name in os.environ if name != "TMUX"}
    )


def note_arrival(history: History, session: Session) -> None:
    _tell_of_waits(history, [session], client.ARRIVED)


def mark_seen(history: History, sessions: list[Session]) -> None:
    _tell_of_waits(history, sessions, client.SEEN)


def _tell_of_waits(history: History, sessions: list[Session], query: str) -> None:
    by_login: dict[str, dict[str, str]] = defaultdict(dict)
    for session in sessions:
        if session.wait:
            by_login[session.login][session.key] = session.wait.id
    for login, waits in by_login.items():
        client.ask(str(history.state), query, None, waits, login)


def open_requests(history: History, session: Session) -> list[Json]:
    """Those that can be answered, the oldest first. Raises UserError, with the cause, for none."""
    from agent_notify.spool.sealing import OneTimeKey

    _refuse_an_agent()
    key = OneTimeKey()
    fields = {"key": session.key, "seal_with": key.public}
    reply = client.ask(str(history.state), "requests", None, fields, session.login)
    if "sealed" not in reply:
        raise UserError("The worker is of an earlier release, and about to leave. Try again.")
    if session.host and session.wait and session.wait.is_blocked:
        from agent_notify.cli.relay import machines

        return machines.open_requests(history.state, session)  # The worker has let this caller ask.
    known = json.loads(key.unseal(reply["sealed"]))["requests"]
    if found := [each for each in known if each["choices"]]:
        return found
    raise UserError(_why_unanswerable(history, session, known))


def answer(
    history: History, session: Session, request: str, choice: str, place: str, reason: str = ""
) -> Json:
    """The "status" and "explanation" of what became of it."""
    _refuse_an_agent()
    fields = {"key": session.key, "request": request, "choice": choice, "place": place}
    fields["reason"] = checked_reason(reason)
    if session.host:
        from agent_notify.cli.relay import machines

        # This machine's worker refuses a caller that is below an agent.
        client.ask(str(history.state), "requests", None, {"key": session.key}, session.login)
        return machines.answer(history.state, session, request, choice, fields["reason"])
    return client.ask(str(history.state), "answer", None, fields, session.login)


def checked_reason(reason: str) -> str:
    if len(reason) > LONGEST_REASON:
        raise UserError(f"A reason has at most {LONGEST_REASON:,} characters. Shorten it.")
    return clean(reason, lines=True).strip()


def _refuse_an_agent() -> None:
    """The worker looks at a caller's ancestors, which an orphaned background job has lost."""
    if name := mark_of_an_agent():
        raise UserError(
            f"Only a person may answer, and {name} says that an agent ran this command."
        )


def _why_unanswerable(history: History, session: Session, known: list[Json]) -> str:
    agent = agents.named(session.agent, session.neutral)
    if not (session.wait and session.wait.is_blocked):
        return "That session is not asking anything."
    if not agent.offers:
        return f"{agent.label} takes answers only in its terminal: `agent-notify focus`."
    if "answer" not in manifest.grant_of(history.state, session.agent, True):
        return "Answering is off. `agent-notify setup --answer` switches it on."
    if known:
        return f"{known[0]['gap']} {TO_THE_TERMINAL}"
    if session.wait.kind == "plan":
        return f"A plan cannot be approved from outside. {TO_THE_TERMINAL}"
    if any(request.actor for request in session.open_requests):
        return f"A subagent asks this, and takes no answer from outside. {TO_THE_TERMINAL}"
    # A daemon is asked directly, and needs no hook that a session could lack.
    if not agent.daemon_client and _began_before_setup(history, session):
        return f"{TO_THE_TERMINAL} It began before setup, so restart it to answer from here."
    return f"{agent.label} does not pass on a request of this form or mode. {TO_THE_TERMINAL}"


def _began_before_setup(history: History, session: Session) -> bool:
    set_up_at = (history.state / paths.MANIFEST).stat().st_mtime
    began = (
        processes.ask(each.create_time, set_up_at) for each in processes.existing([session.pid])
    )
    return any(at < set_up_at - 1 for at in began)  # The system's figure may be a second out.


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
    logins = history.reconsider(now)
    # The banners that it covers are to be taken down. That of a headless run outlasts its session.
    for each in history.unended_sessions() + history.sessions_ended_since(now - DAY):
        if new and each.wait and new.covers(each.key, each.wait.kind):
            history.look_again(each.login, [each.wait.token], now)
            logins.add(each.login)
    for login in logins:
        Spool(history.state, login).wake_or_start()
    return new


def _end_of(length: str, now: float) -> float:
    from agent_notify import config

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
