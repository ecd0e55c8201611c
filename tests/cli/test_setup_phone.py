"""`setup --phone`. No test here lets anything be sent to the public server."""

import json
import re
import tomllib

import pytest

from agent_notify.errors import UserError
from agent_notify.install import phone
from agent_notify.store import grants
from tests.rig.ntfy import Ntfy


@pytest.mark.parametrize(
    ("address", "url"),
    [
        ("https://ntfy.example.org/my-topic", "ntfys://ntfy.example.org/my-topic"),
        (" <HTTPS://example.org/ntfy/my-topic/#> ", "ntfys://example.org/ntfy/my-topic"),
        ("ntfy.example.org/my-topic", "ntfys://ntfy.example.org/my-topic"),
        ("http://tk_1@127.0.0.1:8080/t", "ntfy://tk_1@127.0.0.1:8080/t"),
        ("ntfys://example.org/t", "ntfys://example.org/t"),
        ("my-topic", "ntfys://ntfy.sh/my-topic"),
    ],
)
def test_an_address_is_taken_as_people_copy_it(home, address, url):
    assert phone.choose(home.settings_file, address) == ("phone", url)


@pytest.mark.parametrize("address", ["https://example.org", "slack://a/b", "a b", "http://[/t"])
def test_anything_else_is_refused(home, address):
    with pytest.raises(UserError, match="address of an ntfy topic"):
        phone.choose(home.settings_file, address)


@pytest.mark.slow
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
    assert webhooks == {"phone": {"url": "slack://a/b/c"}, "ntfy": {"url": f"ntfys{link[5:]}"}}
    assert grants.of(home.state, "", False) == {"desktop", "push", "webhook"}


@pytest.mark.slow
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
