"""The worker's part, on a clock that the test moves."""

import sqlite3
import time
from types import SimpleNamespace

import pytest

from agent_notify.core.session import Session
from agent_notify.inbox import flags
from agent_notify.inbox.follow_up import FollowUp
from agent_notify.store.history import History
from tests.rig.mcp import grant

UNREAD = "📬 Claude Code has unread messages"


class Office:
    def __init__(self, inbox):
        self.inbox, self.told, self.now = inbox, [], time.time()
        self.sessions = [
            Session(agent, "s", self.now, login="here", installed=True)
            for agent in ("claude", "opencode")
        ]
        by_key = {session.key: session for session in self.sessions}
        history = History(inbox.state)
        history.session = by_key.get  # The tests change these sessions as they go.
        scheduler = SimpleNamespace(add=lambda notice, due: self.told.append(notice.title))
        self.follow_up = FollowUp(history, scheduler, "here", lambda: self.now)

    def tick(self):
        return self.follow_up.tick(self.now)

    def woken(self, key="claude:s"):
        return self.inbox.flags(key).take(flags.WAKE)

    def run_out(self):
        """How many wake-ups were tried, and how many seconds passed, until nothing was due."""
        began, wakes = self.now, 0
        while due := self.tick():
            wakes += self.woken()
            assert self.tick() == due and not self.woken() and not self.told
            self.now = due
        return wakes, round(self.now - began)


@pytest.fixture
def office(inbox):
    return Office(inbox)


def test_a_busy_session_is_woken_when_its_turn_ends_and_reading_ends_the_nudges(office, store):
    office.sessions[0].began = office.now
    store("claude:s")
    assert office.tick() and not office.woken()
    office.sessions[0].began = None
    assert office.tick() and office.woken()
    office.inbox.read("claude:s")
    assert (office.tick(), office.told) == (None, [])


def test_nobody_is_woken_without_consent_or_from_another_desk(home, office, store):
    store("claude:s")
    office.sessions[0].login = "there"
    assert (office.tick(), office.woken()) == (None, False)
    office.sessions[0].login = "here"
    grant(home, "mcp")
    assert office.run_out() == (0, 45)


def test_a_locked_inbox_is_tried_again_soon(home, office, store):
    store("claude:s")
    other = sqlite3.connect(home.state / "inbox.db", isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    assert (office.tick(), office.woken()) == (office.now + 1, False)
    other.close()
    assert office.tick() and office.woken()


def test_the_banner_goes_when_the_messages_are_read(inbox, store, replay, say):
    say("UserPromptSubmit")
    store("claude:s", at=replay.now)
    replay.wait(601)
    assert [alert.title for alert in replay.board.on_screen.values()] == [UNREAD]
    replay.home.write(replay.spool.starting, "")  # It keeps a real worker from starting.
    inbox.read("claude:s")
    replay.wait(1)
    assert replay.board.on_screen == {}
