"""What doctor says of each agent."""

import os
import sys

import pytest

from agent_notify import paths
from agent_notify.install import checks


@pytest.fixture
def check(account, home):
    def run(subject):
        os.environ.update(home.env)
        return {each.name: each for each in checks.run(home.state) if each.subject == subject}

    return run


def statuses(found):
    return {name: each.status for name, each in found.items()}


def test_an_absent_agent_is_a_note_and_an_unwired_one_is_broken_unless_by_choice(account, check):
    assert statuses(check("Codex")) == {"found": "note"}
    account.home.write(".codex/config.toml", "")
    assert statuses(check("Codex")) == {"found": "ok", "wired": "broken"}
    assert "setup --agent codex" in check("Codex")["wired"].fix
    account.setup(agents=["opencode"])
    assert statuses(check("Codex")) == {"found": "ok", "wired": "note"}


def test_a_damaged_record_is_broken(home, check):
    home.write(home.state / paths.MANIFEST, "{")
    assert "agent-notify setup" in check("setup")["record"].fix


def test_a_lost_plugin_and_a_command_that_fails_or_is_gone_are_broken(account, home, check):
    program = home.stand_in("program", 'exec agent-notify "$@"')
    sys.argv[0] = str(program)
    account.setup(agents=["opencode"])
    assert set(statuses(check("OpenCode")).values()) == {"ok"}
    home.stand_in("program", "exit 1")
    assert "exits 1" in check("OpenCode")["command"].detail
    program.unlink()
    (home.path / ".config/opencode/plugins/agent-notify.js").unlink()
    assert statuses(check("OpenCode")) == {"found": "ok", "wired": "broken", "command": "broken"}


@pytest.mark.parametrize(
    ("agent", "subject", "name", "text"),
    [
        ("claude", "Claude Code", ".claude/settings.json", '{"disableAllHooks": true}'),
        ("claude", "Claude Code", ".claude/settings.local.json", '{"disableAllHooks": true}'),
        (
            "claude",
            "Claude Code",
            ".claude/remote-settings.json",
            '{"allowManagedHooksOnly": true}',
        ),
        ("codex", "Codex", ".codex/config.toml", "[features]\nhooks = false\n"),
        ("codex", "Codex", ".codex/config.toml", "features = {\n  hooks = false,\n}\n"),
    ],
)
def test_setup_and_doctor_both_say_when_hooks_are_off(account, check, agent, subject, name, text):
    path = account.home.write(name, text)
    report = account.setup(agents=[agent])[agent]
    assert str(path) in report.todo[0] and f"{subject} cannot alert" in report.errors[0]
    assert check(subject)["hooks on"].status == "broken"


@pytest.mark.parametrize(
    ("subject", "name", "loud", "quiet"),
    [
        ("Claude Code", ".claude.json", "{}", '{"preferredNotifChannel":"notifications_disabled"}'),
        ("Codex", ".codex/config.toml", "", "tui.notifications = false"),
        (
            "Codex",
            ".codex/config.toml",
            "notify=['x']\ntui.notifications=[]",
            "tui.notifications=[]",
        ),
        ("OpenCode", ".config/opencode/tui.json", '{"attention": {"enabled": true}}', "{}"),
        ("OpenCode", ".config/opencode/cli.json", '{"attention": {"notifications": true}}', "{}"),
    ],
)
def test_an_agents_own_alerts_are_a_note(account, check, subject, name, loud, quiet):
    account.setup()
    for text, status in ((loud, "note"), (quiet, "ok")):
        account.home.write(name, text)
        assert check(subject)["own alerts"].status == status


def test_a_codex_that_cannot_be_asked_is_not_called_trusting(account, home, check):
    home.stand_in("codex", "echo 'unknown command'; exit 2")
    account.setup(agents=["codex"])
    assert check("Codex")["trusted"].status == "note"


@pytest.mark.parametrize(("release", "is_old"), [("0.142.5", True), ("0.164.0", False)])
def test_a_codex_with_no_hook_for_a_failure_is_named(account, home, check, release, is_old):
    home.stand_in("codex", f"echo 'codex-cli {release}'")
    todo = account.setup(agents=["codex"])["codex"].todo
    assert ("Upgrade to Codex 0.164.0" in todo[-1]) == ("version" in check("Codex")) == is_old
