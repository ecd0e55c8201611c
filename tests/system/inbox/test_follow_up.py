"""Nudges that need a real process, on a clock that the test moves."""

import os

import pytest

from agent_notify.core.session import Wait
from agent_notify.inbox import flags
from agent_notify.system.processes import GONE
from tests.unit.inbox.test_follow_up import Office

UNREAD = "📬 Claude Code has unread messages"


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
        ({"pid": 2**22 + 1, "process_start": GONE}, (0, 45)),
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
