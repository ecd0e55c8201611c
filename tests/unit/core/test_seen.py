"""Finishes that are seen, waits that are dismissed, and waits that come back after a quiet time."""

import time

import pytest

from agent_notify.channels import webhook
from agent_notify.core.notices import Outcome, Snooze
from agent_notify.store import manifest

BASH = {"tool_name": "Bash", "tool_input": {"command": "make"}}
EDIT = {"tool_name": "Edit", "tool_input": {"file_path": "cart.py"}}


@pytest.fixture
def phone(home, replay, monkeypatch):
    """The times at which a granted webhook is sent something."""
    sent = []

    def send(destination, alert):
        sent.append(replay.now)
        return Outcome("submitted", "accepted")

    monkeypatch.setattr(webhook, "send", send)
    home.settings('webhook.phone.url = "http://127.0.0.1"')
    manifest.save(home.state, manifest.Manifest({"claude": ["desktop", "webhook"]}))
    return sent


def see(replay, how, wait_id=None):
    wait_id = wait_id or replay.history.session("claude:s").wait.id
    getattr(replay.pipeline.tracker, how)("claude:s", wait_id)
    replay.wait(0.1)
    return replay.history.session("claude:s")


@pytest.mark.parametrize("how", ["note_arrival", "mark_seen"])
@pytest.mark.parametrize(("after", "shown"), [(0.5, 0), (10, 1)], ids=["held", "told"])
def test_a_seen_finish_is_withdrawn_and_never_reaches_the_phone(
    replay, say, phone, how, after, shown
):
    say("Stop", after)
    session = see(replay, how)
    replay.restart()
    say("Stop", 100)  # A repeat of the same finish.
    assert (session.state, session.is_waiting) == ("finished", False)
    assert (len(replay.kinds), replay.board.on_screen, phone) == (shown, {}, [])
    say("UserPromptSubmit", turn="p2")
    say("Stop", 100, turn="p2")
    assert (len(replay.board.on_screen), len(phone)) == (1, 1)


def test_seeing_an_earlier_finish_leaves_the_next_one_alone(replay, say):
    say("Stop", 2)
    first = replay.history.session("claude:s").wait.id
    say("Stop", 2, turn="p2")
    assert see(replay, "note_arrival", first).is_waiting and len(replay.board.on_screen) == 1


def test_a_dismissed_request_stays_open_and_a_new_one_is_told(replay, say, phone):
    say("PermissionRequest", 1, **BASH)
    assert see(replay, "note_arrival").is_waiting and len(replay.board.on_screen) == 1
    session = see(replay, "mark_seen")
    replay.wait(100)
    assert (session.is_waiting, session.is_seen, replay.board.on_screen, phone) == (
        True,
        False,
        {},
        [],
    )
    say("PermissionRequest", 1, **EDIT)
    assert (replay.kinds, len(replay.board.on_screen)) == (["approval"] * 2, 1)


def test_a_request_is_told_when_its_snooze_ends_and_the_phone_waits_its_turn(replay, say, phone):
    end = replay.now + 600
    replay.history.snooze(Snooze("", end, everything=True))
    say("PermissionRequest", 1, session="answered", **BASH)
    say("Stop", 1, session="finished")
    say("PermissionRequest", 500, **BASH)
    say("PostToolUse", session="answered", **BASH)
    replay.restart()
    assert replay.kinds == []
    replay.wait(200)
    assert ([alert.session for alert in replay.board.shown], phone) == (["s"], [end + 30])


def test_reminders_outlast_a_snooze_and_are_not_hurried_by_one(home, replay, say):
    home.settings('desktop.remind_after = "5m"')
    say("PermissionRequest", 60, **BASH)
    replay.history.snooze(Snooze("", replay.now + 3600, everything=True))
    replay.history.reconsider(replay.now)
    replay.wait(3599)
    assert len(replay.kinds) == 1
    replay.wait(2)
    replay.history.reconsider(replay.now)
    replay.wait(290)
    assert len(replay.kinds) == 2
    replay.wait(20)
    assert (len(replay.kinds), len(replay.board.on_screen)) == (3, 1)


@pytest.mark.parametrize("is_switched_off", [False, True])
def test_a_request_is_told_when_quiet_hours_end(home, replay, say, monkeypatch, is_switched_off):
    monkeypatch.setattr("time.localtime", time.gmtime)  # The replay starts at 08:00.
    home.settings('quiet.hours = "22:00-09:00"')
    say("PermissionRequest", 3500, **BASH)
    assert replay.kinds == []
    if is_switched_off:
        home.settings("")
    replay.wait(1 if is_switched_off else 101)
    assert replay.kinds == ["approval"]


def test_a_request_reaches_a_destination_that_was_down_for_an_hour(replay, say, phone, monkeypatch):
    send, back_at = webhook.send, replay.now + 3600
    down = Outcome("rejected", "unreachable", retry_after=0)
    monkeypatch.setattr(
        webhook, "send", lambda *args: down if replay.now < back_at else send(*args)
    )
    say("Stop", session="finished")
    say("PermissionRequest", 3700, **BASH)
    assert len(phone) == 1 and phone[0] - back_at <= 15
