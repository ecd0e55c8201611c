import json

import pytest

from agent_notify.store import manifest

SECRETS = """\
webhook.a.url = "https://me:SECRET@SECRET.example.org/SECRET?SECRET"
webhook.a.headers.X-Key = "SECRET"
webhook.b.url = "${HOOK_URL}"
push.access_token = "SECRET"
agents.codex.webhook.a.url = "slack://SECRET"
"""


def test_reading_makes_no_file(home, config):
    assert config("path") == str(home.settings_file)
    assert 'hold.blocked = "300ms"' in config("show")
    assert config("get", "quiet.hours") == "off"
    assert config("unset", "webhook.phone") == "webhook.phone was not set."
    assert not home.settings_file.parent.exists()


def test_get_gives_what_an_agent_inherits_until_it_is_overridden(config):
    config("set", "hold.finished", "90")
    assert config("get", "agents.codex.hold.finished") == "1m30s"
    config("set", "agents.codex.hold.finished", "0")
    assert json.loads(config("get", "agents.codex.hold", "--json"))["finished"] == "0s"
    config("unset", "agents.codex")
    assert config("get", "agents.codex.hold.finished") == "1m30s"


def test_secrets_are_masked_everywhere(home, config, monkeypatch):
    monkeypatch.setenv("HOOK_URL", "https://SECRET")
    home.settings(SECRETS)
    shown = json.loads(config("show", "--json"))["settings"]
    assert [hook["url"] for hook in shown["webhook"].values()] == ["https://***", "${HOOK_URL}"]
    assert shown["agents"] == {"codex": {"webhook": {"a": {"url": "slack://***"}}}}
    assert 'webhook.a.headers.X-Key = "***"' in config("show")
    assert config("get", "push.access_token") == "***"
    assert "slack://***" in config("get", "agents.codex")
    config("set", "webhook.a.url", "SECRET", code=1)
    config("set", "webhook.a.ulr", "ntfy://h/SECRET", code=1)
    config("set", "ntfy://h/SECRET", "webhook.a.url", code=1)
    config("set", "push.access_token", "-SECRET")
    assert '"-SECRET"' in home.settings_file.read_text()


def test_a_stale_revision_is_refused(config):
    revision = json.loads(config("show", "--json"))["revision"]
    config("set", "desktop.volume", "0.5", "--expect-revision", revision)
    assert "has changed" in config(
        "set", "desktop.volume", "1", "--expect-revision", revision, code=1
    )
    assert config("get", "desktop.volume") == "0.5"


@pytest.mark.parametrize("args", [["get"], ["unset"]])
def test_a_typo_gets_the_nearest_key(config, args):
    assert "did you mean quiet.hours?" in config(*args, "quite.hours", code=1)


def test_a_typo_in_the_file_is_shown_and_can_be_unset(home, config):
    home.settings("[desktop]\ndetial = 1\n")
    assert "line 2" in config("show")
    config("unset", "desktop.detial")
    assert json.loads(config("show", "--json"))["problems"] == []


def test_a_new_destination_prints_the_setup_command_until_it_is_allowed(home, config):
    args = "set", "webhook.phone.url", "ntfy://127.0.0.1/SECRET"
    assert "`agent-notify setup --desktop --webhook`" in config(*args)
    manifest.save(home.state, manifest.Manifest({"codex": ["webhook"]}, {}))
    assert config(*args) == 'webhook.phone.url = "ntfy://***"'
