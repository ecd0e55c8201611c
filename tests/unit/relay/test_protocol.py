"""The worker's two ends on a clock that the test moves, with a list in place of the server."""

import base64
import random
from collections import deque
from dataclasses import replace

import pytest

from agent_notify.channels.desktop.backend import NO_DESKTOP
from agent_notify.core import wording
from agent_notify.core.notices import DETAILS, Notice
from agent_notify.relay import code, follower, limits, memory, pairings, receiver, server, wire
from agent_notify.relay.subscription import Batch, Message
from agent_notify.worker import backlog, sessions
from tests.rig.relay import message, wait

BOX = code.new_pairing("box", "http://127.0.0.1:9", "", [])
MINUTE = 60


class Stream:
    """Takes the place of a subscription."""

    def __init__(self):
        self.batches, self.is_connected, self.failure = deque(), True, None

    def tick(self, now, network):
        pass

    def stop(self):
        pass


@pytest.fixture
def stream(monkeypatch):
    stream = Stream()
    for module in (receiver, follower):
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


def test_a_wait_that_a_killed_worker_had_not_noted_still_ends(home, replay, hear):
    hear(message(1, at=replay.now))
    noted = memory.load_heard(home.state)
    hear(opened := message(2, wait(1, at=replay.now), at=replay.now))
    memory.save(home.state, noted)
    replay.restart()
    hear(opened, message(3, at=replay.now))
    assert (len(replay.board.shown), on_screen(replay)) == (1, [])


@pytest.mark.parametrize("has_slept", [True, False])
def test_a_finish_that_came_during_a_sleep_is_on_screen_afterwards(replay, hear, stream, has_slept):
    then = replay.now - 3 * MINUTE
    report = message(1, wait(1, kind="finished", at=then), at=then)
    stream.batches.append(Batch([Message(BOX, report, then, is_missed=has_slept)]))
    replay.wait(2)
    assert [alert.stays for alert in replay.board.shown] == [True] * has_slept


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


def test_after_a_lost_cache_only_what_is_reported_again_within_a_minute_stays(replay, hear, stream):
    kept = wait(1, at=replay.now)
    hear(message(1, kept, at=replay.now), job(replay, 2))
    stream.batches.append(Batch([], is_cache_lost=True))
    replay.wait(55)
    hear(message(2, kept, at=replay.now))
    assert on_screen(replay) == ["box: p1", "box: p2"]
    replay.wait(5)
    assert on_screen(replay) == ["box: p1"]
    states = {each.name: each.state for each in sessions.live(replay.history)}
    assert states == {"box: p1": "approval", "box: p2": "unreachable"}
    assert len(replay.board.shown) == 2


def test_a_day_of_eighty_waits_takes_under_250_messages(say, replay, published):
    for turn in range(40):
        ids = {"turn": f"p{turn}", "session": f"s{turn % 4}"}
        say("UserPromptSubmit", then=MINUTE, **ids)
        unanswered = 50 if turn % 10 == 0 else 3
        say("PermissionRequest", then=unanswered * MINUTE, tool_name="Bash", **ids)
        say("PostToolBatch", then=MINUTE, **ids)
        say("Stop", then=3 * MINUTE, **ids)
    reports = [wire.read_report(each) for each in published]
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
        longest = wire.read_item(texts)
        waits = [replace(longest, id=f"{n:08}") for n in range(wire.MOST_OPEN)]
        content = message(10**13, *waits)
        assert content["items"] and len(wire.seal(BOX, "up", content)) <= 4095


def problems(replay):
    return " ".join(replay.history.recent_problems(0))


def waits_shown(replay):
    return [alert.body for alert in replay.board.shown if alert.kind != "attention"]


def job(replay, number, **fields):
    """The one report of a CI job that has a single wait."""
    item = wait(number, at=replay.now, **fields)
    return message(1, item, at=replay.now, source=f"job {number}")


def test_a_machines_sources_share_its_limit_and_the_user_is_told(home, replay, hear):
    hear(*(job(replay, number) for number in range(3000)))
    replay.wait(2 * MINUTE)
    hear(*(job(replay, number) for number in range(3000, 3010)))
    assert len(waits_shown(replay)) == len(sessions.live(replay.history)) == 100
    [warning] = [alert for alert in replay.board.shown if alert.kind == "attention"]
    assert warning.title.startswith("box: It reports too much")
    assert "box is over its limit of 100 open waits" in problems(replay)
    assert len(memory.load_heard(home.state).sources) == limits.MOST_SOURCES
    assert len(replay.history.latest_notices(5000)) < 110


def test_a_request_past_the_limit_is_told_once_there_is_room(replay, hear):
    hear(*(job(replay, number) for number in range(101)))
    assert "box: p100" not in on_screen(replay)
    hear(message(2, at=replay.now, source="job 0"))
    replay.wait(wire.RENEW_EVERY)
    hear(message(2, wait(100, at=replay.now), at=replay.now, source="job 100"))
    assert "box: p100" in on_screen(replay)


@pytest.mark.parametrize("kind", ["approval", "finished", "info"])
def test_a_flood_that_keeps_little_open_is_limited_and_silences_no_other_sort(replay, hear, kind):
    for count in range(1, 16):
        items = [wait(10 * count + each, kind=kind, at=replay.now) for each in range(10)]
        hear(message(count, *items, at=replay.now))
    assert len(waits_shown(replay)) == 100 and "a minute" in problems(replay)
    hear(job(replay, 999, kind="failed" if kind == "approval" else "plan"))
    assert waits_shown(replay)[100:] == ["box: p999"]


def test_a_steady_flood_meets_the_limit_for_a_day():
    rates, item = limits.Rates(), wait(1)
    for second in range(limits.MOST_A_DAY):
        assert rates.exceeded("box", item, second) == ""
        rates.count("box", item, second)
    assert rates.exceeded("box", item, 23 * 60 * MINUTE) == "2,000 new requests a day"
    assert rates.exceeded("other", item, 23 * 60 * MINUTE) == ""
    assert rates.exceeded("box", item, 25 * 60 * MINUTE) == ""


def test_old_finishes_give_way_and_do_not_come_back(replay, hear):
    for number in range(150):
        hear(job(replay, number, kind="finished"))
    assert len(waits_shown(replay)) == 150 and problems(replay) == ""
    assert on_screen(replay) == sorted(f"box: p{number}" for number in range(50, 150))
    hear(message(2, wait(0, kind="finished", at=replay.now), at=replay.now, source="job 0"))
    assert on_screen(replay) == sorted(f"box: p{number}" for number in range(50, 150))


def test_a_source_that_had_to_be_forgotten_cannot_be_replayed(home, replay, hear):
    hear(opened := job(replay, 0))
    hear(message(2, at=replay.now, source="job 0"))
    hear(*(message(1, at=replay.now, source=f"idle {each}") for each in range(limits.MOST_SOURCES)))
    assert f"{BOX.machine} job 0" not in memory.load_heard(home.state).sources
    replay.restart()
    hear(opened, job(replay, 1))
    assert on_screen(replay) == ["box: p1"]


def test_a_local_wait_goes_before_relayed_ones_that_were_due_earlier(replay, hear, stream, say):
    say("PermissionRequest", then=0, tool_name="Bash")
    earlier = replay.now
    replay.now += 5
    reports = [
        message(1, wait(n, at=earlier - 60), at=replay.now, source=f"{n}") for n in range(100)
    ]
    hear(*reports)
    shown = waits_shown(replay)
    assert len(shown) == 101 and shown.index("shop") < backlog.AT_ONCE


@pytest.mark.parametrize("session", ["", "s"])
def test_a_machines_send_starts_with_its_name(replay, hear, session):
    title = "🔐 Claude Code needs approval"
    item = wait(1, kind="attention", at=replay.now, session=session, title=title, text="shop")
    hear(message(1, described=[item], at=replay.now))
    assert [alert.title for alert in replay.board.shown] == [f"box: {title}"]


@pytest.mark.parametrize("detail", DETAILS)
def test_at_any_detail_a_relayed_wait_names_its_machine_first(replay, hear, detail):
    hear(message(1, wait(1, at=replay.now, agent="claude", project=""), at=replay.now))
    [notice] = replay.history.latest_notices(1)
    assert wording.alert(notice, detail).body.startswith("box")


def test_a_machines_sends_do_not_use_up_the_local_allowance(replay, hear):
    for count in range(10):
        items = [wait(10 * count + n, kind="info", at=replay.now, session="") for n in range(10)]
        hear(message(count + 1, described=items, at=replay.now))
    local = Notice("token", replay.now, "info")
    assert len(replay.board.shown) == 100
    assert replay.history.count_sent(local.session_key, ("info",), 0, replay.now) == 0


@pytest.mark.parametrize("session", [" ", "", "\x1b", "\u2028\t"])
def test_a_wait_with_no_session_is_dropped(replay, hear, session):
    hear(message(1, wait(1, at=replay.now, session=session), at=replay.now))
    assert replay.board.shown == replay.history.sessions() == []
    assert "A wait from box was dropped" in problems(replay)


def test_only_the_very_text_that_was_sealed_opens():
    known, sealed = {BOX.machine: BOX}, wire.seal(BOX, "down", {"go_to": "a"})
    start, _, body = sealed.rpartition(".")
    assert body.endswith("=") and wire.unseal(known, "down", sealed)
    last = len(body.rstrip("=")) - 1
    spare_bit_set = body[:last] + chr(ord(body[last]) + 1) + body[last + 1 :]
    for other in (f"{body}!", f"{body}=", f" {body}", f"{body[:9]}\n{body[9:]}", spare_bit_set):
        assert base64.b64decode(other) == base64.b64decode(body)
        assert wire.unseal(known, "down", f"{start}.{other}") is None


def test_a_click_is_obeyed_once_even_by_a_later_worker(say, replay, published, stream, monkeypatch):
    visits = []
    monkeypatch.setattr(follower.terminals, "go_to", visits.append)
    say("PermissionRequest", then=5, tool_name="Bash")

    def click(name):
        content = {"id": name, "go_to": published[0]["open"]}
        stream.batches.append(Batch([Message(BOX, content, replay.now)]))
        replay.wait(1)
        return len(visits)

    assert [click("first"), click("first")] == [1, 1]
    replay.restart()
    assert [click("first"), click("second")] == [1, 2]


def test_a_new_worker_takes_down_the_waits_of_the_last_machine_revoked(home, replay, hear):
    hear(job(replay, 1))
    assert on_screen(replay) == ["box: p1"]
    replay.restart()
    with pairings.editing(home.state) as current:
        current.machines = []
    replay.wait(1)
    assert on_screen(replay) == sessions.live(replay.history) == []
