"""Each wait is pushed once, by its machine or else by the desktop."""

import signal
import time

import pytest

from agent_notify.relay.subscription import LATE_AFTER
from tests.rig import eventually
from tests.rig.barrier import settle
from tests.rig.hooks import log, status
from tests.rig.relay import tell


@pytest.fixture
def phone(relay):
    return relay.ntfy.subscribe("phone")


def give_a_phone(account, relay, after="0s"):
    url = f"ntfy://{relay.ntfy.host}/phone"
    account.settings(f'[webhook.phone]\nurl = "{url}"\nafter = "{after}"\ndetail = "project"\n')
    account.write(".codex/config.toml", "")
    assert account.run("setup", "--desktop", "--webhook").returncode == 0


def paired(home, relay, after="0s"):
    give_a_phone(home, relay)
    give_a_phone(box := relay.account(), relay, after)
    assert box.run("relay", "join", input=relay.invite()).returncode == 0
    return box


def pushes(phone):
    return [each["message"] for each in phone.events if each["event"] == "message"]


def reasons(account):
    channels = [each for entry in log(account) for each in entry["channels"]]
    return [each["reason"] for each in channels if each["channel"] == "webhook.phone"]


def test_awake_or_asleep_the_phone_hears_once(home, desktop, relay, phone):
    box = paired(home, relay)
    tell(box, "shop", "approval")
    desktop.wait_for(1)
    eventually(lambda: reasons(home) == ["pushed_by_machine"])
    eventually(lambda: phone.showing == ["box: shop"], explain=lambda: phone.events)

    workers = home.workers()
    for worker in workers:
        worker.send_signal(signal.SIGSTOP)
    tell(box, "blog", "approval")
    eventually(lambda: phone.showing == ["box: blog", "box: shop"])
    pushed_at = time.time()
    time.sleep(LATE_AFTER + 2)  # The report lies in the desktop's connection meanwhile.
    for worker in workers:
        worker.send_signal(signal.SIGCONT)
    desktop.wait_for(2)
    settle(home)
    assert pushes(phone) == ["box: shop", "box: blog"]
    assert status(home)[-1]["since"] < pushed_at + 2

    tell(box, "shop", "working")
    eventually(lambda: phone.showing == ["box: blog"])


def test_the_desktop_pushes_for_a_machine_without_a_phone_and_doctor_says_so(home, relay, phone):
    give_a_phone(home, relay)
    box = relay.machine()
    tell(box, "shop", "approval")
    eventually(lambda: phone.showing == ["box: shop"])
    for account in (home, box):
        assert "silent while the desktop sleeps" in " ".join(account.run("doctor").stdout.split())


def test_the_desktop_pushes_a_kind_that_the_machines_phone_leaves_out(home, relay, phone):
    box = paired(home, relay)
    box.run("config", "set", "webhook.phone.kinds", "question")
    tell(box, "shop", "approval")
    eventually(lambda: phone.showing == ["box: shop"])
    settle(box)
    assert reasons(box) == ["kind_off"]


@pytest.mark.parametrize("kind", ["approval", "failed"])
def test_a_dismissal_on_the_desktop_takes_the_machines_push_down(home, desktop, relay, phone, kind):
    box = paired(home, relay)
    tell(box, "shop", kind)
    desktop.wait_for(1)
    eventually(lambda: phone.showing)
    assert home.run("dismiss", "box: shop").returncode == 0
    eventually(lambda: not phone.showing, explain=lambda: log(box))
    assert len(relay.ntfy.cached(relay.pairing().down)) == 1


def test_a_snooze_on_the_desktop_holds_the_machines_push_until_it_ends(home, desktop, relay, phone):
    box = paired(home, relay, after="1h")
    tell(box, "shop", "approval")
    desktop.wait_for(1)
    assert home.run("snooze", "2h", "--all").returncode == 0
    eventually(lambda: reasons(box) == ["snoozed"], explain=lambda: log(box))
    assert not phone.events
    assert home.run("snooze", "off").returncode == 0
    eventually(lambda: reasons(box) != ["snoozed"], explain=lambda: log(box))
