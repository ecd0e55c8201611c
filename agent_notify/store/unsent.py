"""Whether a machine has anything left to tell its desktop."""

import time
from pathlib import Path
from typing import NamedTuple

from agent_notify.agents import evidence
from agent_notify.store import logins, relay_state
from agent_notify.store.history import History
from agent_notify.system import processes


class Unsent(NamedTuple):
    is_pending: bool
    problem: str  # Why the last alert was not relayed, if it was not.


def unsent(history: History, machine: str) -> Unsent:
    """The stages are looked at in the order that an event passes them, so that none is missed."""
    spools = [spool for spool in logins.spools(history.state) if spool.is_of_this_host()]
    is_pending = any(spool.pending() for spool in spools)
    for session in history.unended_sessions() + history.sessions_ended_since(time.time() - 60):
        is_held = session.wait and not session.wait.token
        # Some agents' failures show only once their process has gone.
        is_in_doubt = evidence.is_in_doubt(session) and not processes.is_alive(session)
        is_pending = is_pending or bool(is_held or is_in_doubt)
    problem = ""
    for spool in spools:
        due = history.unfinished_deliveries(spool.login)
        is_pending = is_pending or any(
            each.channel == "desktop" and (each.status in ("queued", "sending") or each.due == 0)
            for each in due
        )
        if (sent := relay_state.load_sent(Path(spool.folder))).machine == machine:
            is_pending, problem = is_pending or sent.is_behind, problem or sent.problem
    return Unsent(is_pending, problem)
