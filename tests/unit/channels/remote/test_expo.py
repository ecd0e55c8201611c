import json
import time
from contextlib import closing

import pytest

from agent_notify import config
from agent_notify.channels import remote
from agent_notify.channels.expo import devices, tickets
from agent_notify.channels.expo import push as expo_module
from agent_notify.errors import UserError
from agent_notify.store import manifest
from tests.rig.replay import Replay
from tests.rig.stand_ins import DROP, RECEIPTS, Expo, Service, refusal

TOKENS = [f"ExponentPushToken[SECRET-{n}]" for n in range(250)]


@pytest.fixture
def expo(monkeypatch):
    monkeypatch.setattr(expo_module, "_PAUSES", (0, 0, 0))
    with Expo() as expo:
        yield expo


@pytest.fixture
def push(home, deliver, expo):
    def to(count, **changes):
        manifest.save(home.state, manifest.Manifest({"codex": ["push"]}, {}))
        with devices.editing(home.state) as registry:
            registry.devices = [devices.Device(f"p{n}", TOKENS[n]) for n in range(count)]
        return deliver(f'[push]\nurl = "{expo.url}/"\naccess_token = "SECRET"', **changes)

    return to


@pytest.fixture
def fetch_results(home, monkeypatch):
    """Moves the clock to when the worker is to fetch the tickets' results, and lets it."""
    with closing(Replay(home)) as replay:

        def do(late=0):
            replay.now = due = tickets.next_due(home.state) + late
            monkeypatch.setattr(time, "time", lambda: due)
            replay.wait(0)
            after = replay.pipeline.step()
            assert after is None or after > due
            return after

        yield do


def registered(home):
    return {device.token: device.problem for device in devices.load(home.state).devices}


def test_a_push_carries_ids_and_no_content_in_its_data(push, expo):
    assert push(1)[:2] == ("submitted", "accepted")
    (sent,) = expo.pushed
    assert expo.requests[0].headers["Authorization"] == "Bearer SECRET"
    assert (sent["title"], sent["body"]) == ("🔐 Codex needs approval", "shop · main")
    assert sent["data"] == {"session": "s", "kind": "approval", "request_id": "r"}
    assert (sent["sound"], sent["priority"]) == ("default", "high")


def test_the_longest_text_fits_what_apple_and_google_take(push, expo):
    push(1, title='"' * 256, body='"🚀' * 819, session="s" * 999, request_id='"' * 999)
    assert len(json.dumps(expo.pushed[0], ensure_ascii=False).encode()) < 3900


def test_250_devices_with_mixed_tickets(home, push, expo):
    expo.errors = {TOKENS[3]: "DeviceNotRegistered", TOKENS[150]: "InvalidCredentials"}
    expo.errors[TOKENS[249]] = "SomethingNew"
    outcome = push(250)
    assert [len(request.json) for request in expo.requests] == [100, 100, 50]
    assert outcome[:2] == ("submitted", "partly_accepted") and "247 of 250" in outcome.explanation
    assert set(TOKENS) - set(registered(home)) == {TOKENS[3]}
    assert "credentials" in registered(home)[TOKENS[150]]


def test_a_push_that_no_device_took_is_rejected(home, push, expo):
    expo.errors = {TOKENS[0]: "DeviceNotRegistered"}
    assert push(1)[:2] == ("rejected", "device_gone")
    assert remote.configured(config.load(home.settings_file).settings(), home.state) == []


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ((200, refusal("UNAUTHORIZED")), ("rejected", "unauthorized", None)),
        ((200, refusal("TOO_MANY_REQUESTS")), ("rejected", "throttled", 0)),
        ((429, refusal("TOO_MANY_REQUESTS")), ("rejected", "throttled", 0)),
        ((200, refusal("SECRET")), ("unknown", "bad_reply", None)),
        ((200, {"data": [{"status": "ok", "id": "1"}]}), ("unknown", "bad_reply", None)),
        ((200, {"data": [1, None]}), ("unknown", "bad_reply", None)),
        ((200, b"<html>"), ("unknown", "bad_reply", None)),
        ((503, b""), ("rejected", "unavailable", 0)),
        (DROP, ("unknown", "connection_lost", None)),
    ],
)
def test_only_a_good_ticket_is_a_success(push, expo, answer, expected):
    expo.script = [answer]
    outcome = push(2)
    assert (outcome.status, outcome.reason, outcome.retry_after) == expected
    assert len(expo.requests) == 1


def test_a_refused_first_batch_leaves_the_whole_push_to_be_retried(push, expo):
    expo.script = [(503, b"")]
    assert (push(250).retry_after, len(expo.requests)) == (0, 1)


def test_a_refused_later_batch_is_retried_alone(push, expo):
    expo.script = [None, (503, b""), (429, b"", {"Retry-After": "0"})]
    assert push(250)[:2] == ("submitted", "accepted")
    assert [sent["to"] for sent in expo.pushed] == TOKENS


@pytest.mark.parametrize("fault", [[DROP], [(503, b"")] * 4, [(429, b"", {"Retry-After": "60"})]])
def test_a_lost_later_batch_is_reported_and_nothing_is_repeated(push, expo, fault):
    expo.script = [None, *fault]
    outcome = push(250)
    assert (outcome.reason, outcome.retry_after) == ("partly_accepted", None)
    assert "150 of 250" in outcome.explanation
    assert [sent["to"] for sent in expo.pushed] == TOKENS[:100] + TOKENS[200:]


def test_devices_of_two_apps_are_sent_apart(push, expo):
    expo.apps = {TOKENS[1]: "@me/other"}
    assert push(3)[:2] == ("submitted", "accepted")
    assert sorted(sent["to"] for sent in expo.pushed) == TOKENS[:3]


def test_receipts_are_read_after_15_minutes_and_again_until_ready(home, push, expo, fetch_results):
    before = time.time()
    push(4)
    assert before <= tickets.next_due(home.state) - 15 * 60 <= time.time()
    expo.receipts = dict(zip(TOKENS, ["ok", "DeviceNotRegistered", "MessageTooBig"], strict=False))
    assert fetch_results()
    assert list(registered(home)) == [TOKENS[0], TOKENS[2], TOKENS[3]]
    assert "too big" in registered(home)[TOKENS[2]]
    expo.receipts[TOKENS[3]] = "ok"
    assert fetch_results() is None
    last = expo.requests[-1]
    assert (last.path, last.json) == (RECEIPTS, {"ids": ["ticket-4"]})
    assert last.headers["Authorization"] == "Bearer SECRET"


def test_receipts_are_put_off_by_a_failure_and_given_up_after_a_day(push, expo, fetch_results):
    push(1)
    expo.script = [DROP]
    assert fetch_results()
    assert fetch_results(late=24 * 3600) is None
    assert len(expo.requests) == 2


def test_the_worker_moves_on_when_the_state_cannot_be_written(push, fetch_results, monkeypatch):
    def full(*_):
        raise UserError("No space left")

    push(1)
    monkeypatch.setattr("agent_notify.files.write_atomically", full)
    assert fetch_results()


def test_receipts_are_not_asked_for_without_consent(home, push, expo, fetch_results):
    push(1)
    manifest.save(home.state, manifest.Manifest({"codex": []}, {}))
    assert (fetch_results(), len(expo.requests)) == (None, 1)


def test_tickets_are_shown_only_to_the_server_that_issued_them(home, push, fetch_results):
    push(1)
    with Service() as other:
        home.settings(f'push.url = "{other.url}"')
        assert (fetch_results(), other.requests) == (None, [])
