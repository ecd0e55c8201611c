"""Whole machines and a whole desktop, with a real ntfy server between them."""

import json
import re
import signal

import pytest

from agent_notify.relay import wire
from tests.rig import eventually
from tests.rig.home import kill_and_wait
from tests.rig.hooks import log
from tests.rig.relay import Relay, message, publish, tell, wait
from tests.rig.stage import Pty
from tests.rig.stand_ins import Service
from tests.rig.stored import wait_for_receipts

HOOK = """echo '{"agent": "aider", "kind": "approval", "cwd": "/work/shop"}' | agent-notify hook"""


def bodies(banners):
    return sorted(banner.body for banner in banners)


def test_a_relayed_wait_is_like_a_local_one_and_the_server_learns_none_of_it(home, desktop, relay):
    box = relay.machine()
    with Service() as phone:
        home.settings(f'[webhook.phone]\nurl = "{phone.url}"\nafter = 0\nkinds = ["approval"]')
        home.run("setup", "--desktop", "--webhook")
        tell(box, "webshop", "approval")
        [banner] = desktop.wait_for(1)
        assert phone.wait_for(1)[0].json["kind"] == "approval"
    assert (banner.title, banner.body) == ("🔐 aider needs approval", "box: webshop")
    assert relay.states() == {"box: webshop": "approval"}
    assert "It is on box, and no terminal here" in home.run("focus").stdout
    eventually(lambda: "relayed to the desktop" in box.run("log").stdout)
    tell(box, "webshop", "working")
    eventually(lambda: not desktop.showing and not relay.states())

    home.run("snooze", "1h")
    tell(box, "webshop", "finished")
    eventually(lambda: log(home)[-1]["reason"] == "snoozed")
    assert relay.states() == {"box: webshop": "finished"}
    home.run("dismiss")
    assert relay.states() == {}
    cached = relay.cached()
    assert len(cached) == 4  # The joining, and then one for each change.
    assert not re.search("webshop|approval|finished|aider", json.dumps(cached))
    assert len(desktop.shown) == 1


def test_after_a_lost_cache_open_waits_stay_and_a_silent_machine_has_a_minute(home, desktop, relay):
    box, doomed = relay.machine(), relay.machine("doomed")
    for machine, project in ((box, "kept"), (box, "answered"), (doomed, "lost")):
        tell(machine, project, "approval")
    desktop.wait_for(3)
    wait_for_receipts(home, 3)
    [listener] = home.workers()
    listener.send_signal(signal.SIGSTOP)
    doomed.kill_workers()
    relay.ntfy.stop()
    tell(box, "answered", "working")
    tell(box, "meanwhile", "question")
    relay.ntfy.start()
    tell(box, "brief", "approval")
    box.run("relay", "flush")
    tell(box, "brief", "working")
    box.run("relay", "flush")
    kill_and_wait([listener])
    home.run("status")
    expected = {"box: kept": "approval", "box: meanwhile": "question"}
    expected["doomed: lost"] = "approval"
    eventually(lambda: relay.states() == expected, explain=relay.states)
    eventually(lambda: bodies(desktop.showing) == sorted(expected))
    # The unit tests move the clock to the end of such a lease.
    eventually(lambda: relay.lease_left("doomed") <= 60 < relay.lease_left("box"))
    assert bodies(desktop.shown) == ["box: answered", "box: kept", "box: meanwhile", "doomed: lost"]


def test_the_terminal_is_used_only_while_the_relay_is_down_and_tells_once(desktop, relay):
    shell = Pty(box := relay.machine(), TERM="foot")
    shell.type(HOOK)
    desktop.wait_for(1)
    assert b"]777;" not in shell.output
    relay.ntfy.stop()
    shell.type(HOOK.replace("shop", "blog"))
    shell.wait_for(b"]777;")
    relay.ntfy.start()
    eventually(lambda: "box: blog" in relay.states())
    assert bodies(desktop.shown) == ["box: shop"]
    assert "cannot be reached" in box.run("log").stdout


def test_a_ci_job_joins_by_a_variable_and_flushes(desktop, relay):
    job = relay.account()
    job.env["AGENT_NOTIFY_RELAY"] = code = relay.invite("ci").strip()
    assert job.run("relay", "join").returncode == 0
    assert job.run("send", "Deployed", "All <b>three</b>").stdout == "relayed to the desktop.\n"
    assert job.run("run", "--", "false").returncode == 1
    assert job.run("relay", "flush").stdout == "All is sent.\n"
    assert not any(code in str(worker.environ()) for worker in job.workers())
    job.kill_workers()
    sent, failure = desktop.wait_for(2)
    assert (sent.body, failure.title) == ("All &lt;b&gt;three&lt;/b&gt;\nci", "❌ false failed")


def test_what_is_unsealed_forged_replayed_or_revoked_is_dropped_quietly(home, desktop, relay):
    relay.invite("box"), relay.invite("gone")
    box, gone = relay.pairing("box"), relay.pairing("gone")
    opened = wire.seal(box, "up", message(1, wait(1)))
    relay.ntfy.publish(box.up, opened)
    publish(gone, message(1, wait(2)))
    desktop.wait_for(2)
    publish(box, message(2))
    home.run("relay", "revoke", "gone")
    eventually(lambda: not desktop.showing)
    home.kill_workers()
    before = log(home)

    posing = wire.seal(gone, "up", message(3, wait(3))).replace(gone.machine, box.machine)
    reflected = wire.seal(box, "down", message(3, wait(3)))
    revoked = wire.seal(gone, "up", message(3, wait(3)))
    unsealed = json.dumps(message(3, wait(3)))
    home.run("status")
    for junk in [opened, posing, reflected, revoked, unsealed, "1..", "x" * 4000] * 30:
        relay.ntfy.publish(box.up, junk)
    publish(box, message(4, wait(4, project="\x1b[2J<b>\u202e" + "x" * 500, agent="a\nb")))
    *_, banner = desktop.wait_for(3)
    assert banner.title == "🔐 a b needs approval"
    assert banner.body.startswith("box: [2J&lt;b&gt;xx") and len(banner.body) < 120
    assert log(home)[:-1] == before and len(desktop.shown) == 3


def test_a_low_quota_is_kept_for_blocked_waits_and_the_user_is_told_once(home, desktop):
    with Relay(home, settings="visitor-message-daily-limit: 45") as relay:
        box = relay.machine()
        tell(box, "first", "approval")
        assert "quota is nearly spent" in desktop.wait_for(2)[1].title
        tell(box, "second", "finished")
        eventually(lambda: "relay_quota" in [each["reason"] for each in log(box)])
        tell(box, "third", "question")
        assert bodies(desktop.wait_for(3)) == ["box", "box: first", "box: third"]
        assert "kept for blocked waits" in box.run("doctor").stdout


def test_a_private_server_takes_a_token_and_doctor_checks_both_ends(home, desktop):
    with Relay(home, private=True) as relay:
        token = relay.token("relay", "agent-relay-*")
        refused = relay.account().run("relay", "join", input=relay.invite())
        assert refused.returncode == 1 and "refuses the token, or needs one" in refused.stderr
        home.run("relay", "revoke", "box")
        box = relay.machine(AGENT_NOTIFY_RELAY_TOKEN=token)
        tell(box, "shop", "plan")
        desktop.wait_for(1)
        outputs = []
        for end, names in ((home, {"box", "listening"}), (box, {"last report"})):
            outputs += [end.run(*each).stdout for each in (["doctor", "--json"], ["relay", "list"])]
            every_check = json.loads(outputs[-2])["checks"]
            checks = [each for each in every_check if each["subject"] == "relay"]
            checks = [each for each in checks if "phone" not in each["name"]]
            assert {each["name"] for each in checks} == {"server", "clock", "quota", *names}
            assert {each["status"] for each in checks} == {"ok"}
        pairing = relay.pairing()
        assert not any(secret in "".join(outputs) for secret in (token, pairing.key, pairing.up))
        assert box.run("relay", "leave").returncode == 0
        eventually(lambda: not desktop.showing)


def test_the_command_that_a_login_starts_listens_until_the_last_revoke(home, desktop, relay):
    box = relay.machine()
    home.kill_workers()
    listener = relay.log_in()
    tell(box, "shop", "approval")
    desktop.wait_for(1)
    home.run("relay", "revoke", "box")
    eventually(lambda: not desktop.showing)
    assert (listener.wait(60), relay.autostart_entry.exists()) == (0, False)


@pytest.mark.parametrize(
    "command", [("relay", "revoke", "box"), ("remove",), ("remove", "--purge")]
)
def test_unpairing_takes_down_the_waits_though_no_worker_runs(home, desktop, relay, command):
    tell(relay.machine(), "shop", "approval")
    desktop.wait_for(1)
    eventually(lambda: log(home)[-1]["status"] == "submitted")
    home.kill_workers()
    assert home.run(*command).returncode == 0
    eventually(lambda: not desktop.showing)
    assert home.state.exists() == ("--purge" not in command)
    assert relay.states() == {}
