"""The worker's part, on a clock that the test moves."""

import os
import sqlite3
import time

import pytest

from agent_notify.core.session import Session, Wait
from agent_notify.inbox import flags
from agent_notify.inbox.follow_up import FollowUp
from agent_notify.system.processes import GONE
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
        self.follow_up = FollowUp(
            inbox.state, "here", by_key.get, lambda _, title, id: self.told.append(title)
        )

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


@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        ({}, (3, 45)),
        ({"wait": Wait("w", "finished", 0, 0)}, (3, 45)),
        ({"headless": True}, (0, 45)),
        ({"ended": True}, (0, 45)),
        ({"process_start": GONE}, (0, 45)),
        ({"installed": False}, (0, 45)),
        ({"began": 1.0}, (0, 600)),
        ({"wait": Wait("w", "plan", 0, 0)}, (0, 600)),
    ],
    ids=str,
)
def test_unread_mail_is_nudged_for_a_while_and_then_told_once(office, store, change, outcome):
    vars(office.sessions[0]).update(change)
    message = store("claude:s", at=office.now)
    assert office.run_out() == outcome
    assert (office.tick(), office.told) == (None, [UNREAD])
    assert office.inbox.read("claude:s") == [message]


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


def test_two_agents_stop_waking_each_other_until_the_user_prompts_one(office, store):
    def rally():
        sender, recipient = "opencode:s", "claude:s"
        for turns in range(100):
            store(recipient, sender=sender)
            office.now += 3600  # However slowly they go.
            office.tick()
            if not office.woken(recipient):
                return turns
            office.inbox.acknowledge([message.id for message in office.inbox.read(recipient)])
            sender, recipient = recipient, sender
        return None

    assert rally() == 20
    assert office.told == [f"{UNREAD}, and was woken too often"]
    assert office.inbox.pending("claude:s") == 1
    os.utime(office.inbox.flags("opencode:s").path(flags.PROMPTED), (office.now, office.now))
    assert rally() == 20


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
