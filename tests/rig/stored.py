"""Reads a home's history directly, which unlike a command starts no process and wakes no worker."""

from contextlib import closing, contextmanager

from agent_notify.store.history import History
from tests.rig.waiting import eventually


@contextmanager
def history_of(home):
    history = History(home.state)
    with closing(history.db):
        yield history


def receipts(home):
    """By session, what became of its latest alert on the desktop."""
    with history_of(home) as history:
        return {n.session: history.deliveries(n.token)[0] for n in history.latest_notices(999)}


def wait_for_receipts(home, count):
    """An alert is seen a moment before the worker notes that it went out, and with what handle."""

    def statuses():
        with history_of(home) as history:
            return [status for (status,) in history.db.execute("SELECT status FROM deliveries")]

    eventually(lambda: statuses().count("submitted") >= count, explain=statuses)


def count_open_requests(home):
    with history_of(home) as history:
        return sum(len(session.open_requests) for session in history.sessions())
