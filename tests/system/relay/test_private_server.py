"""A real ntfy server that denies strangers, with the phone and the relay both on it."""

import json
import re
import shlex
from dataclasses import replace

import httpx
import pytest

from agent_notify.channels import ntfy
from agent_notify.channels.destination import for_webhook
from agent_notify.core.settings import Webhook
from agent_notify.install import phone
from agent_notify.relay import code, pairings
from tests.rig import REPO, need
from tests.rig.relay import Relay, tell


@pytest.fixture
def relay(home, desktop):
    with Relay(home, private=True) as relay:
        yield relay


@pytest.fixture
def token(home, relay):
    """It is made by the very commands that the manual gives."""
    manual = (REPO / "docs/relay.md").read_text("utf-8")
    recipe = re.search(r"```sh\n(export NTFY_AUTH_FILE.*?)```", manual, re.S)[1]
    home.stand_in("ntfy", f'exec {shlex.quote(str(need("ntfy")))} "$@"')
    done = home.call("sh", "-ec", recipe, cwd=home.root, env={"NTFY_PASSWORD": "dummy"})
    assert done.returncode == 0, done.stderr
    return re.search(r"tk_\w+", done.stdout + done.stderr)[0]


def statuses(relay, token, topic):
    """What the server answers to a read of the topic, and to a message for it."""
    url = f"http://{relay.ntfy.host}/{topic}"
    with httpx.Client(headers={"Authorization": f"Bearer {token}"}) as client:
        read = client.get(f"{url}/json?poll=1")
        written = client.post(url, content="Hello")
    return read.status_code, written.status_code


def notes_of_doctor(home):
    checks = json.loads(home.run("doctor", "--json").stdout)["checks"]
    return [
        each["name"] for each in checks if (each["subject"], each["status"]) == ("relay", "note")
    ]


def test_a_machines_token_opens_neither_of_the_phones_topics(home, desktop, relay, token):
    url = phone.choose(home.settings_file, "").url
    client, topic = ntfy.locate(for_webhook("phone", Webhook(url=url), home.state))
    answers = client.url(ntfy.answers_topic(topic))
    box = relay.machine(AGENT_NOTIFY_RELAY_TOKEN=token)
    tell(box, "shop", "approval")
    desktop.wait_for(1)
    carried = pairings.load(box.state).desktop
    phones_token = relay.token("phone", "agent-notify-*")
    for topic in (url.rpartition("/")[2], answers.rpartition("/")[2]):
        assert statuses(relay, phones_token, topic) == (200, 200)
        assert statuses(relay, carried.token, topic) == (403, 403)
    assert statuses(relay, carried.token, carried.down) == (200, 200)
    assert notes_of_doctor(home) == ["box's phone"]
    assert "stays valid" in home.run("relay", "revoke", "box").stdout


def test_a_token_for_every_topic_is_warned_of(home, relay, token):
    warning = "also opens other topics"
    assert warning not in relay.run_invite("narrow", AGENT_NOTIFY_RELAY_TOKEN=token).stderr
    wide = relay.token("everything", "*")
    assert warning in relay.run_invite("wide", AGENT_NOTIFY_RELAY_TOKEN=wide).stderr
    assert "token" in notes_of_doctor(home)


def test_a_later_invitation_reuses_the_token_that_works(home, desktop, relay, token):
    first = relay.machine("first", AGENT_NOTIFY_RELAY_TOKEN=token)
    refused = relay.run_invite("typo", AGENT_NOTIFY_RELAY_TOKEN="tk_" + "x" * 29).stderr
    assert "This code will not work" in refused and "now listens" not in refused
    second = relay.machine("second")
    home.kill_workers()
    home.run("status")
    tell(first, "shop", "approval")
    tell(second, "blog", "approval")
    assert {each.body for each in desktop.wait_for(2)} == {"first: shop", "second: blog"}


def test_a_token_is_never_reused_for_another_server(home, relay, token):
    relay.invite(AGENT_NOTIFY_RELAY_TOKEN=token)
    done = home.run("relay", "invite", "other", "--server", "http://127.0.0.1:9")
    assert code.read(done.stdout).token == ""
    assert "cannot be reached" in done.stderr and "now listens" not in done.stderr
    assert "token" not in home.run("relay", "revoke", "other").stdout


def test_a_pairing_whose_token_is_refused_keeps_no_other_unheard(home, desktop, relay, token):
    box = relay.machine(AGENT_NOTIFY_RELAY_TOKEN=token)
    with pairings.editing(home.state) as current:
        current.machines.append(replace(relay.pairing(), name="none", machine="0", token=""))
    relay.invite("typo", AGENT_NOTIFY_RELAY_TOKEN="tk_" + "x" * 29)
    home.kill_workers()
    home.run("status")
    tell(box, "shop", "approval")
    assert desktop.wait_for(1)[0].body == "box: shop"
