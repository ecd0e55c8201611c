import os

import pytest

from agent_notify import config
from agent_notify.channels.expo import devices, tickets
from agent_notify.channels.remote_checks import remote_checks

ALL = frozenset({"desktop", "webhook", "push"})
PHONE = 'webhook.phone.url = "ntfy://127.0.0.1/SECRET"'


def checks(home, toml, consent=ALL, status="broken", mode=0o600):
    home.settings(toml).chmod(mode)
    found = remote_checks(config.load(home.settings_file).settings(), home.state, consent)
    assert "SECRET" not in str(found)
    return [f"{c.subject}: {c.detail} {c.fix}".strip() for c in found if c.status == status]


def test_nothing_configured_and_nothing_allowed_says_nothing(home):
    assert remote_checks(config.Settings(), home.state, frozenset({"desktop"})) == []


def test_a_sound_destination_is_ok(home):
    assert checks(home, PHONE) == []
    assert "webhook.phone: ntfy topic" in checks(home, PHONE, status="ok")


def test_the_missing_consent_is_one_command_that_keeps_what_was_granted(home):
    devices.add(home.state, "ExpoPushToken[SECRET]")
    found = checks(home, PHONE, frozenset({"desktop", "mcp"}))
    assert len(found) == 2
    assert all("`agent-notify setup --desktop --webhook --push`" in line for line in found)


@pytest.mark.parametrize(
    ("toml", "said"),
    [
        ('webhook.a.url = "${HOOK_URL}"', "HOOK_URL is not set"),
        ('webhook.a.url = "ntfys://SECRET"', "ntfys://HOST/TOPIC"),
        ('webhook.a.url = "https://hooks.slack.com/services/SECRET"', "slack://"),
        ('webhook.a.url = "discord://SECRET"', "Apprise does not accept"),
        ("webhook.a.after = 5", "config set webhook.a.url URL"),
    ],
)
def test_each_fault_has_its_fix(home, toml, said):
    (line,) = checks(home, toml)
    assert line.startswith("webhook.a: ") and said in line


def test_a_damaged_list_of_devices_is_named(home):
    home.write(home.state / devices.FILE, "{")
    assert "devices.json is damaged" in checks(home, "")[0]
    assert tickets.next_due(home.state) is None


@pytest.mark.skipif(os.name != "posix", reason="file modes")
@pytest.mark.parametrize(("mode", "warned"), [(0o600, False), (0o644, True)])
def test_secrets_that_others_can_read_are_pointed_out(home, mode, warned):
    assert ("chmod 600" in str(checks(home, PHONE, status="note", mode=mode))) == warned
