"""A desktop and a machine go on working together when only one of them is upgraded."""

import pytest

from agent_notify.relay import code
from tests.rig import eventually
from tests.rig.copies import WITH_THE_RELAY, Copy
from tests.rig.hooks import log
from tests.rig.relay import Relay, message, publish, tell, wait


def earlier_release(account):
    copy = Copy(account)
    copy.check_out(WITH_THE_RELAY)
    return copy


def upgrade(copy):
    copy.home.kill_workers()
    copy.upgrade()
    copy.home.run("status")


def assert_a_wait_comes_and_goes(desktop, relay, box):
    count = len(desktop.shown)
    tell(box, "blog", "question")
    banner = desktop.wait_for(count + 1)[count]
    assert (banner.title, banner.body) == ("❓ aider has a question", "box: blog")
    tell(box, "blog", "working")
    eventually(lambda: banner.id in desktop.closed and "box: blog" not in relay.states())


@pytest.mark.parametrize("upgraded", [["desktop"], ["machine"], ["desktop", "machine"]], ids=str)
def test_an_earlier_pairing_outlives_an_upgrade(home, desktop, upgraded):
    with Relay(home, private=True) as relay:
        box = relay.account()
        ends = {"desktop": earlier_release(home), "machine": earlier_release(box)}
        invitation = relay.invite(AGENT_NOTIFY_RELAY_TOKEN=relay.token("relay", "*"))
        assert box.run("relay", "join", input=invitation).returncode == 0
        assert not relay.pairing().up.startswith(code.TOPIC_PREFIX)
        tell(box, "shop", "approval")
        desktop.wait_for(1)
        eventually(lambda: log(home)[-1]["status"] == log(box)[-1]["status"] == "submitted")

        for end in upgraded:
            upgrade(ends[end])
        assert_a_wait_comes_and_goes(desktop, relay, box)
        assert relay.states() == {"box: shop": "approval"}
        tell(box, "shop", "working")
        eventually(lambda: not desktop.showing and not relay.states())
        assert box.run("send", "Deployed").returncode == 0
        assert desktop.wait_for(3)[2].title.endswith("Deployed")


@pytest.mark.parametrize("earlier", ["desktop", "machine"])
def test_a_new_pairing_works_between_releases(home, desktop, relay, earlier):
    box = relay.account()
    earlier_release(home if earlier == "desktop" else box)
    assert box.run("relay", "join", input=relay.invite()).returncode == 0
    assert_a_wait_comes_and_goes(desktop, relay, box)


def test_a_narrow_token_serves_a_new_machine_beside_an_earlier_one(home, desktop):
    with Relay(home, private=True) as relay:
        copy = earlier_release(home)
        old = relay.machine("old", AGENT_NOTIFY_RELAY_TOKEN=relay.token("everything", "*"))
        upgrade(copy)
        new = relay.machine("new", AGENT_NOTIFY_RELAY_TOKEN=relay.token("relay", "agent-relay-*"))
        tell(old, "shop", "approval")
        tell(new, "shop", "approval")
        assert {each.body for each in desktop.wait_for(2)} == {"old: shop", "new: shop"}


def test_a_stored_session_with_no_id_does_not_label_what_is_sent_here(home, desktop, relay):
    copy = earlier_release(home)
    relay.invite()
    publish(relay.pairing(), message(1, wait(1, session=" ")))
    desktop.wait_for(1)
    home.run("send", "Before")
    assert "box" in desktop.wait_for(2)[1].body
    upgrade(copy)
    home.run("send", "After")
    assert (desktop.wait_for(3)[2].title, desktop.shown[2].body) == ("After", "")
