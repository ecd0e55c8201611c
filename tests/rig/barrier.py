"""Lets a test prove that no alert came, however busy the machine is."""

import re
import time
from contextlib import suppress

import psutil

from tests.rig.stored import history_of
from tests.rig.waiting import eventually

LONGER_THAN_ANY_HOLD = 2.5
LONGER_THAN_A_POLL = 0.6  # The worker looks at an agent's own files twice a second.


def settle(home):
    """Returns once all that the agents have reported has had its effect on every channel."""

    def is_settled():
        if _under_way(home):
            return False
        time.sleep(LONGER_THAN_A_POLL)
        return not _under_way(home)

    eventually(is_settled, explain=lambda: f"Still under way: {_under_way(home)}")


def _under_way(home):
    """It looks in the order in which an event travels, so that none can slip past it."""
    hooks = [process for process in home.processes() if _is_a_hook(process)]
    return hooks or list(home.state.glob("desks/*/spool/*.json")) or _held_or_due(home)


def _is_a_hook(process):
    with suppress(psutil.Error):
        return re.search(r"agent-notify\S* hook\b", " ".join(process.cmdline()))


def _held_or_due(home):
    if not (home.state / "history.db").exists():
        return []
    with history_of(home) as history:
        held = [each for each in history.sessions() if _is_held(each) or _is_in_doubt(each)]
        due = "SELECT * FROM deliveries WHERE due <= ?"
        return held or history.db.execute(due, [time.time()]).fetchall()


def _is_held(session):
    """The worker extends a hold for as long as the agent is busy, so a long one is its verdict."""
    wait = session.wait
    return wait and not wait.token and wait.due - wait.since < LONGER_THAN_ANY_HOLD


def _is_in_doubt(session):
    """In these states the worker may still find a wait by itself, and it is given time to."""
    is_watched = session.doubted_requests or session.retrying_since or session.paused
    return is_watched and time.time() - session.updated < LONGER_THAN_ANY_HOLD
