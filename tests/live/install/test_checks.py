"""What the real agents say of our edits."""

import json
import os

import pytest

from agent_notify import paths
from agent_notify.install import checks
from tests.system.install.test_checks import statuses


@pytest.fixture
def check(account, home):
    def run(subject):
        os.environ.update(home.env)
        return {each.name: each for each in checks.run(home.state) if each.subject == subject}

    return run


def test_claude_code_accepts_our_settings_and_connects_to_our_server(account, claude, home, check):
    account.setup(mcp=True, agents=["claude"])
    assert "Invalid settings" not in home.call("claude", "doctor").stdout
    assert "Connected" in home.call("claude", "mcp", "get", "agent-notify").stdout
    found = statuses(check("Claude Code"))
    assert found == dict.fromkeys(["found", "wired", "command", "hooks on"], "ok") | {
        "own alerts": "note"
    }
    account.remove()
    assert home.call("claude", "mcp", "get", "agent-notify").returncode == 1
    home.write(".claude/settings.json", '{"hooks": {"Unheard": []}}')
    assert "Invalid settings" in home.call("claude", "doctor").stdout


def test_codex_loads_our_edits_and_keeps_its_trust_through_another_setup(account, codex, check):
    home = account.home
    theirs = {"hooks": [{"type": "command", "command": "true"}]}
    hooks = home.write(".codex/hooks.json", json.dumps({"hooks": {"Stop": [theirs]}}))
    assert "trust" in account.setup(mcp=True, agents=["codex"])["codex"].todo[0]
    assert check("Codex")["trusted"].status == "broken"
    server = json.loads(home.call("codex", "mcp", "get", "agent-notify", "--json").stdout)
    assert "DBUS_SESSION_BUS_ADDRESS" in server["transport"]["env_vars"]

    codex.trust_hooks()
    assert account.setup("webhook", agents=["codex"])["codex"].todo == []
    assert check("Codex")["trusted"].detail == "It trusts our 9 hooks."

    wired = hooks.read_text()
    hooks.write_text('{"$schema": "", ' + wired[1:])
    assert "$schema" in check("Codex")["trusted"].detail
    hooks.write_text(wired)

    assert not account.remove()["codex"].errors
    assert [(hook["command"], hook["trustStatus"]) for hook in codex.hooks()] == [
        ("true", "trusted")
    ]
    assert "agent-notify" not in codex.config.read_text()


def test_the_agents_load_our_edits_from_files_saved_with_a_bom(account, claude, codex, home):
    home.write(".codex/hooks.json", "{}")
    for name in (".codex/hooks.json", ".codex/config.toml", ".claude.json"):
        home.write(name, "\ufeff" + (home.path / name).read_text().replace("\n", "\r\n"))
    account.setup(mcp=True)
    assert len(codex.hooks()) == 9
    for agent in ("claude", "codex"):
        assert paths.LINKS in home.call(agent, "mcp", "get", "agent-notify").stdout
