"""From the real hook to the far end: what leaves the machine, when, and what never does."""

import json
import time

import pytest

from agent_notify.channels.expo import devices
from tests.rig import eventually
from tests.rig.ntfy import Ntfy
from tests.rig.stand_ins import DROP, HANG, Service, free_port

TOKEN = "ExponentPushToken[SECRET]"


def run(home, *args):
    done = home.run(*args)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def webhook(url, after=0, name="phone"):
    return f'[webhook.{name}]\nurl = "{url}"\nafter = {after}\n'


def event(home, kind, session="a"):
    home.hook("", {"agent": "aider", "session": session, "kind": kind, "cwd": str(home.project)})


def expect(home, *verdicts, channel="webhook.phone"):
    """Waits until `log` gives the channel exactly these, such as "suppressed answered"."""

    def logged():
        lines = [
            line for entry in json.loads(run(home, "log", "--json")) for line in entry["channels"]
        ]
        return [
            f"{line['status']} {line['reason']}" for line in lines if line["channel"] == channel
        ]

    eventually(lambda: logged() == list(verdicts), explain=lambda: run(home, "log"))


def the_worker(home):
    (worker,) = home.workers()
    return worker


def test_of_two_waits_only_the_unanswered_one_goes_out(home, desktop, service):
    home.settings(webhook(service.url, after=3))
    run(home, "setup", "--desktop", "--webhook")
    event(home, "approval", "answered")
    desktop.wait_for(1)
    event(home, "working", "answered")
    event(home, "question", "left")
    event(home, "question", "left")
    expect(home, "suppressed answered", "submitted accepted")
    assert [request.json["kind"] for request in service.requests] == ["question"]


def test_with_no_desktop_it_goes_out_without_waiting(home, service):
    home.settings(webhook(service.url, after=3600))
    run(home, "setup", "--desktop", "--webhook")
    event(home, "approval")
    assert service.wait_for(1)[0].json["kind"] == "approval"


def test_what_is_due_and_what_is_to_be_cleared_survive_a_killed_worker(home, desktop):
    ntfy = Ntfy(home)
    phone = ntfy.subscribe("topic")
    home.settings(webhook(f"ntfy://{ntfy.host}/topic", after=3))
    run(home, "setup", "--desktop", "--webhook")
    event(home, "approval")
    desktop.wait_for(1)
    home.kill_workers()
    assert phone.events == []
    event(home, "working", "another")
    expect(home, "submitted accepted")
    home.kill_workers()
    event(home, "working")
    assert [each["event"] for each in phone.wait_for(2)] == ["message", "message_clear"]


def test_with_clear_off_the_phone_gets_no_clear(home):
    ntfy = Ntfy(home)
    iphone, android = ntfy.subscribe("iphone"), ntfy.subscribe("android")
    urls = {name: f"ntfy://{ntfy.host}/{name}" for name in ("iphone", "android")}
    home.settings("".join(webhook(url, name=name) for name, url in urls.items()))
    run(home, "config", "set", "webhook.iphone.clear", "false")
    run(home, "setup", "--webhook")
    event(home, "approval")
    iphone.wait_for(1), android.wait_for(1)
    event(home, "working")
    assert android.wait_for(2)[1]["event"] == "message_clear"
    eventually(lambda: "webhook.iphone.clear is false" in run(home, "log", "--json"))
    assert [each["event"] for each in ntfy.cached("iphone")] == ["message"]


def test_a_send_cut_off_by_a_kill_is_unknown_and_not_repeated(home, service):
    service.script = [HANG]
    home.settings(webhook(service.url))
    run(home, "setup", "--webhook")
    event(home, "approval")
    service.wait_for(1)
    home.kill_workers()
    event(home, "working", "another")
    expect(home, "unknown worker_lost")
    assert len(service.requests) == 1


def test_without_consent_nothing_leaves(home, desktop, service, expo):
    home.settings(f'push.url = "{expo.url}"\npush.after = 0\n' + webhook(service.url))
    devices.add(home.state, TOKEN)
    event(home, "approval")
    desktop.wait_for(1)
    run(home, "send", "Hello")
    doctor = home.run("doctor", "--send")
    assert "agent-notify setup --desktop --webhook --push" in doctor.stdout
    for channel in ("webhook.phone", "push"):
        expect(home, *["suppressed no_consent"] * 3, channel=channel)
    assert service.requests + expo.requests == []


@pytest.mark.parametrize("revoke", [["setup", "--desktop"], ["remove"]], ids=" ".join)
def test_consent_is_checked_again_when_sending(home, desktop, service, revoke):
    home.settings(webhook(service.url, after=3))
    run(home, "setup", "--desktop", "--webhook")
    event(home, "approval")
    desktop.wait_for(1)
    worker = the_worker(home)
    worker.suspend()  # So that the send cannot fall due while the command is still starting.
    run(home, *revoke)
    worker.resume()
    expect(home, "suppressed no_consent")
    assert service.requests == []


def test_dead_destinations_delay_neither_the_others_nor_the_banner(home, desktop, service):
    with Service() as hung:
        hung.script = [HANG]
        dead = webhook(hung.url, name="a") + webhook(f"http://127.0.0.1:{free_port()}", name="b")
        home.settings(dead + webhook(service.url))
        run(home, "setup", "--desktop", "--webhook")
        event(home, "approval")
        hung.wait_for(1)
        service.wait_for(1)
        desktop.wait_for(1)
    # Had they queued behind it, it would have run into its timeout before the server closed.
    expect(home, "unknown connection_lost", channel="webhook.a")


def test_a_503_is_retried_and_a_dropped_connection_is_not(home, service):
    with Service() as dropping:
        dropping.script, service.script = [DROP], [(503, b""), (429, b"", {"Retry-After": "1"})]
        home.settings(webhook(dropping.url, name="dropping") + webhook(service.url))
        run(home, "setup", "--webhook")
        event(home, "approval")
        service.wait_for(3)
        expect(home, "submitted accepted")
        expect(home, "unknown connection_lost", channel="webhook.dropping")
    assert (len(dropping.requests), len(service.requests)) == (1, 3)
    assert len({request.body for request in service.requests}) == 1


def test_a_later_worker_reads_expos_receipts(home, expo):
    home.settings(f'push.url = "{expo.url}"\npush.after = 3600')
    run(home, "device", "add", TOKEN)
    run(home, "setup", "--push")
    assert json.loads(run(home, "send", "Built", "--json"))["status"] == "submitted"
    home.kill_workers()
    expo.receipts = {TOKEN: "DeviceNotRegistered"}
    with devices.editing(home.state) as registry:
        (ticket,) = registry.tickets
        ticket.due = time.time()
    event(home, "working")
    eventually(lambda: not devices.load(home.state).devices)
    assert [push["title"] for push in expo.pushed] == ["Built"]
