"""The worker's two ends on a clock that the test moves, with a list in place of the server."""

import random
from collections import deque

import pytest

from agent_notify.channels.desktop.backend import NO_DESKTOP
from agent_notify.channels.relay import code, envelope, report, server
from agent_notify.store import pairings, sessions
from agent_notify.worker.relay import attendant, listener
from agent_notify.worker.relay.subscription import Batch, Message
from tests.rig.relay import message, wait

BOX = code.new_pairing("box", "http://127.0.0.1:9", "", [])
MINUTE = 60


class Stream:
    """Takes the place of a subscription."""

    def __init__(self):
        self.batches, self.is_connected, self.problem = deque(), True, ""

    def stop(self):
        pass


@pytest.fixture
def stream(monkeypatch):
    stream = Stream()
    for module in (listener, attendant):
        monkeypatch.setattr(module, "Subscription", lambda *_: stream)
    return stream


@pytest.fixture
def hear(home, replay, stream):
    with pairings.editing(home.state) as current:
        current.machines, current.listener = [BOX], replay.spool.login

    def hear(*contents):
        stream.batches.append(Batch([Message(BOX, each, replay.now) for each in contents]))
        replay.wait(2)

    return hear


@pytest.fixture
def published(home, replay, stream, monkeypatch):
    with pairings.editing(home.state) as current:
        current.desktop = BOX
    sent = []
    monkeypatch.setattr(server, "publish", lambda *args: sent.append(args[2]) or server.RELAYED)
    monkeypatch.setattr(server, "quota", lambda *args: None)
    replay.board.refusal = NO_DESKTOP
    return sent


def on_screen(replay):
    return sorted(alert.body for alert in replay.board.on_screen.values())


def test_in_any_order_and_however_often_reports_end_in_the_last_ones_state(replay, hear):
    chance, now = random.Random(17), replay.now
    waits = [wait(number, at=now) for number in range(6)]
    states = [waits[max(0, number - 2) : number + 1] for number in range(6)]
    reports = [message(number + 1, *state, at=now) for number, state in enumerate(states)] * 3
    chance.shuffle(reports)
    for each in reports:
        hear(each)
        if chance.random() < 0.3:
            replay.restart()
    assert on_screen(replay) == ["box: p3", "box: p4", "box: p5"]
    assert len({alert.body for alert in replay.board.shown}) == len(replay.board.shown)


def test_a_wait_that_ended_while_nobody_listened_is_never_shown(replay, hear):
    hear(message(1, wait(1, at=replay.now), at=replay.now), message(2, at=replay.now))
    assert replay.board.shown == []


@pytest.mark.parametrize("skew", [-3600, 3600])
def test_a_wrong_clock_on_the_machine_loses_no_finish(replay, hear, skew):
    there = replay.now + skew
    hear(message(1, wait(1, kind="finished", at=there - 1, length=90), at=there))
    assert on_screen(replay) == ["box: p1 · 1m 30s"]


def test_a_dead_machines_request_goes_with_its_lease_and_returns_with_it(replay, hear, stream):
    asking, finished = wait(1, at=replay.now), wait(2, kind="finished", at=replay.now)
    hear(first := message(1, asking, finished, at=replay.now))
    replay.wait(34 * MINUTE)
    hear(first)  # A replay renews nothing.
    stream.is_connected = False
    replay.wait(10 * MINUTE)
    assert on_screen(replay) == ["box: p1", "box: p2"]
    stream.is_connected = True
    replay.wait(1)
    assert on_screen(replay) == ["box: p2"]
    assert {each.state for each in sessions.live(replay.history)} == {"unreachable", "finished"}
    hear(message(2, asking, finished, at=replay.now))
    assert (on_screen(replay), len(replay.board.shown)) == (["box: p1", "box: p2"], 3)


def test_a_day_of_eighty_waits_takes_under_250_messages(say, replay, published):
    for turn in range(40):
        ids = {"turn": f"p{turn}", "session": f"s{turn % 4}"}
        say("UserPromptSubmit", then=MINUTE, **ids)
        unanswered = 50 if turn % 10 == 0 else 3
        say("PermissionRequest", then=unanswered * MINUTE, tool_name="Bash", **ids)
        say("PostToolBatch", then=MINUTE, **ids)
        say("Stop", then=3 * MINUTE, **ids)
    reports = [report.read(each) for each in published]
    assert len({item.id for each in reports for item in each.items}) == 80
    assert 160 <= len(reports) < 250
    before = len(published)
    replay.wait(12 * 60 * MINUTE)
    assert len(published) == before  # Finishes have no lease.


def test_a_request_is_renewed_and_a_new_worker_closes_it(say, replay, published):
    say("PermissionRequest", then=31 * MINUTE, tool_name="Bash")
    assert len(published) == 3
    replay.restart()
    say("Interrupt", then=5)
    assert published[-1]["open"] == ""
    assert len({each["source"] for each in published}) == 1


def test_a_machine_sends_no_more_than_its_own_detail(home, say, published):
    home.settings('[desktop]\ndetail = "none"')
    say("PermissionRequest", then=5, tool_name="Bash", session_title="Secret")
    assert {*published[0]["items"][0]} == {"id", "kind", "at", "agent", "session"}


def test_any_report_fits_in_one_message():
    chance = random.Random(3)
    for _ in range(50):
        texts = {name: chance.choice('"🚀a') * 5000 for name in vars(wait(0)) if name != "id"}
        waits = [report.read_item(texts | {"id": f"{n:08}"}) for n in range(report.MOST_OPEN)]
        content = message(10**13, *waits)
        assert content["items"] and len(envelope.seal(BOX, "up", content)) <= 4095
