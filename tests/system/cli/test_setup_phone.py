"""`setup --phone`, as the real program. Nothing is sent to the public server."""

import io
import json
import re
import tomllib

import pytest
import segno

from agent_notify.store import manifest
from tests.rig.ntfy import Ntfy


def test_with_no_url_it_makes_one_topic_and_keeps_the_other_channels(home):
    home.settings('# Mine\nwebhook.phone.url = "slack://a/b/c"\n')
    home.run("setup", "--push")
    assert "Would send" in home.run("setup", "--phone", "--dry-run").stdout
    assert "ntfy" not in home.settings_file.read_text()
    done = home.run("setup", "--phone")
    [link] = re.findall(r"https://ntfy.sh/agent-notify-[0-9a-f]{24}", done.stdout)
    assert "▀" in done.stdout
    assert json.loads(home.run("setup", "--phone", "--json").stdout)["phone"] == link
    webhooks = tomllib.loads(home.settings_file.read_text())["webhook"]
    new = {"url": f"ntfys{link[5:]}", "detail": "project"}
    assert webhooks == {"phone": {"url": "slack://a/b/c"}, "ntfy": new}
    assert 'webhook.ntfy.detail = "project"' in done.stdout
    assert manifest.grant_of(home.state, "", False) == {"desktop", "push", "webhook"}


@pytest.mark.parametrize(
    ("address", "link", "steps"),
    [
        ("my-topic", "ntfy://ntfy.sh/my-topic", "enter the topic my-topic."),
        (
            "http://tk_secret@127.0.0.1:9/my-topic",
            "ntfy://127.0.0.1:9/my-topic?secure=false",
            'my-topic, turn on "Use another server" and enter http://127.0.0.1:9.',
        ),
    ],
)
def test_android_gets_a_code_that_its_app_opens_and_ios_gets_the_steps(home, address, link, steps):
    said = home.run("setup", "--phone", address).stdout
    segno.make_qr(link).terminal(code := io.StringIO(), compact=True, border=2)
    assert code.getvalue() in said and "tk_secret" not in said
    assert steps in " ".join(said.partition("On an iPhone")[2].split())


def test_a_topic_given_as_a_webhook_is_named_and_setup_mends_it(home):
    ntfy = Ntfy(home)
    url = f"http://{ntfy.host}/topic"
    assert "setup --phone" in home.run("config", "set", "webhook.phone.url", url).stdout
    home.run("setup", "--webhook")
    assert "raw JSON" in home.run("doctor").stdout
    assert "This is an ntfy topic" in home.run("send", "Before").stdout
    assert home.run("setup", f"--phone={url}").returncode == 0
    assert "raw JSON" not in home.run("send", "After").stdout + home.run("doctor").stdout
    assert ntfy.cached("topic")[-1]["message"] == "After"


def test_a_topic_that_was_there_keeps_its_detail_and_approve_says_what_it_needs(home):
    url = f"ntfy://{Ntfy(home).host}/topic"
    home.settings(f'webhook.phone.url = "{url}"\n')
    assert home.run("setup", "--buttons", "deny").returncode == 2
    assert "can deny" in home.run("setup", "--phone", "--buttons", "deny").stdout
    assert home.run("config", "get", "webhook.phone.detail").stdout == "none\n"
    said = home.run("config", "set", "webhook.phone.answer", "approve").stdout
    assert "config set webhook.phone.detail request" in said
