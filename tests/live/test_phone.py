"""From the real hook to the far end: what leaves the machine, when, and what never does."""

import json
import time

import pytest

from agent_notify.store import devices
from tests.channels.remote.stand_ins import DROP, HANG, Expo, Service, free_port
from tests.rig import eventually
from tests.rig.banners import wire
from tests.rig.model import PRIVATE
from tests.rig.ntfy import Ntfy
from tests.rig.steps import Fail

TOKEN = "ExponentPushToken[SECRET]"


@pytest.fixture
def service():
    with Service() as service:
        yield service


@pytest.fixture
def expo():
    with Expo() as expo:
        yield expo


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
    (worker,) = [process for process in home.processes() if "worker" in process.cmdline()]
    return worker


def kill_worker(home):
    (worker := the_worker(home)).kill()
    eventually(lambda: worker not in home.processes())


def test_an_approval_reaches_the_phone_only_if_it_is_left_alone(claude, home, model, desktop):
    ntfy = Ntfy(home)
    phone = ntfy.subscribe("topic")
    home.settings(webhook(f"ntfy://{ntfy.host}/topic", after=3600) + 'kinds = ["approval"]')
    banners = wire(claude, desktop, "--webhook")
    terminal = claude.open()

    terminal.submit(model.script(claude.shell("touch first")))
    banners.expect("approval")
    terminal.confirm("Do you want to proceed?")
    banners.expect("finished")
    expect(home, "suppressed answered", "suppressed kind_off")
    assert phone.events == []

    run(home, "config", "set", "webhook.phone.after", "1s")
    terminal.submit(model.script(claude.shell("touch second")))
    banners.expect("approval")
    phone.wait_for(1)
    banners.expect_no_change()
    terminal.press("Enter")
    banners.expect("finished")
    shown, cleared = phone.wait_for(2)
    assert shown["message"] == "🔐 Claude Code needs approval"
    assert (cleared["event"], cleared["sequence_id"]) == ("message_clear", shown["sequence_id"])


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
    kill_worker(home)
    assert phone.events == []
    event(home, "working", "another")
    expect(home, "submitted accepted")
    kill_worker(home)
    event(home, "working")
    assert [each["event"] for each in phone.wait_for(2)] == ["message", "message_clear"]


def test_a_send_cut_off_by_a_kill_is_unknown_and_not_repeated(home, service):
    service.script = [HANG]
    home.settings(webhook(service.url))
    run(home, "setup", "--webhook")
    event(home, "approval")
    service.wait_for(1)
    kill_worker(home)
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
    kill_worker(home)
    expo.receipts = {TOKEN: "DeviceNotRegistered"}
    with devices.editing(home.state) as registry:
        (ticket,) = registry.tickets
        ticket.due = time.time()
    event(home, "working")
    eventually(lambda: not devices.load(home.state).devices)
    assert [push["title"] for push in expo.pushed] == ["Built"]


def test_no_private_text_or_secret_is_in_anything_sent_shown_or_kept(
    claude, home, model, desktop, service, expo
):
    ntfy, folder = Ntfy(home), str(home.project)
    phone = ntfy.subscribe("SECRET")
    home.env["KEY"] = "SECRET-from-the-environment"
    with Service() as apprise, Service() as failing:
        failing.script = [(401, b"SECRET"), (500, b"SECRET"), DROP] * 2
        home.settings(
            f'[push]\nurl = "{expo.url}"\naccess_token = "SECRET"\nafter = 0\ndetail = "SECRET"\n'
            + webhook(f"ntfy://me:SECRET@{ntfy.host}/SECRET")
            + webhook(f"json://{apprise.host}/SECRET", name="apprise")
            + webhook(f"{failing.url}/SECRET", name="failing")
            + webhook(f"{service.url}/SECRET", name="plain")
            + 'headers.X-Key = "${KEY}"'
        )
        said = run(home, "device", "add", TOKEN)
        banners = wire(claude, desktop, "--webhook", "--push")
        terminal = claude.open()
        steps = claude.shell(f"touch {folder}/{PRIVATE}-file"), claude.question(), Fail(401)
        terminal.submit(model.script(*steps))
        waits = {"approval": "Do you want to proceed?", "question": "Warm", "failed": ""}
        for count, (kind, prompt) in enumerate(waits.items(), 1):
            banners.expect(kind)
            for far_end in (service, expo, apprise, failing):
                far_end.wait_for(count)
            eventually(lambda count=count: str(phone.events).count("'priority'") == count)
            if prompt:
                terminal.confirm(prompt)
        reports = ["send Hello --json", "doctor --send", "log", "log --json", "status --json"]
        for command in [*reports, "config show", "config show --json", "device list"]:
            done = home.run(*command.split())
            assert done.stdout, done.stderr
            said += done.stdout + done.stderr

    assert service.requests[0].headers["X-Key"] == home.env["KEY"]
    sent = [request.body for request in service.requests + apprise.requests]
    sent += [{**push, "to": ""} for push in expo.pushed]
    sent += [{**each, "topic": ""} for each in phone.events]
    sent += [vars(banner) for banner in desktop.shown]
    for marker in (PRIVATE, "SECRET", folder):
        assert marker not in str(sent)
        assert marker not in said
    assert "shop" not in str([service.requests, apprise.requests, phone.events])
    kept = {path: path.read_bytes() for path in home.state.rglob("*") if path.is_file()}
    kept[home.state / devices.FILE] = kept[home.state / devices.FILE].replace(TOKEN.encode(), b"")
    for marker in (PRIVATE, "SECRET", folder):
        assert [path for path, data in kept.items() if marker.encode() in data] == []
