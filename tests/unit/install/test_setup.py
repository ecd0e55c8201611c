"""Setup and remove, as guests in other programs' files."""

import json
import os
import shutil
import stat
import sys
import tomllib

import pytest

from agent_notify import paths
from agent_notify.agents import NAMES
from agent_notify.agents.hook_lines import is_ours
from agent_notify.errors import UserError
from agent_notify.install import change
from agent_notify.spool import origin
from agent_notify.store import manifest

SETTINGS, HOOKS, CONFIG = ".claude/settings.json", ".codex/hooks.json", ".codex/config.toml"
PLUGIN = ".config/opencode/plugins/agent-notify.js"
NAMESAKE = {"type": "command", "command": "agent-notify handle-claude-hook"}


def load(home, name):
    return json.loads((home.path / name).read_bytes())


def test_in_an_empty_home_remove_leaves_nothing(account):
    reports = account.setup(inbox=True)
    assert [len(reports[agent].files) for agent in NAMES] == [3, 3, 2, 3, 3, 2, 2, 2, 2]
    assert not any(report.errors for report in reports.values())
    account.remove()
    assert account.files() == {}


def test_a_dry_run_reports_the_same_and_writes_nothing(account, home):
    planned = account.setup(mcp=True, dry_run=True)
    assert not any(home.path.iterdir())
    assert [r.files for r in account.setup(mcp=True).values()] == [
        r.files for r in planned.values()
    ]
    wired, planned = account.files(), account.remove(purge=True, dry_run=True)
    assert account.files() == wired
    assert account.consent("claude") == {"desktop", "mcp"}
    assert account.remove() == planned


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([([], {})], {"desktop"}),
        ([(["webhook"], {})], {"webhook"}),
        ([(["webhook", "push"], {"mcp": True}), ([], {})], {"webhook", "push", "mcp"}),
        ([(["webhook"], {"mcp": True}), (["desktop"], {})], {"desktop", "mcp"}),
        ([([], {"inbox": True})], {"desktop", "mcp", "inbox"}),
        ([([], {"inbox": True}), ([], {"inbox": False})], {"desktop", "mcp"}),
        ([([], {"inbox": True}), ([], {"mcp": False})], {"desktop"}),
    ],
)
def test_flags_replace_the_earlier_choice_and_their_absence_keeps_it(account, runs, expected):
    for channels, options in runs:
        account.setup(*channels, **options)
    assert account.consent("codex") == expected
    assert sum(name.endswith("SKILL.md") for name in account.files()) == 8 * ("mcp" in expected)


def test_no_mcp_gives_the_files_of_a_setup_without_it(account):
    account.setup()
    plain = account.files()
    account.setup(inbox=True)
    account.setup(mcp=False)
    assert account.files() == plain


def test_one_agent_is_set_up_and_removed_apart_from_the_others(account, home):
    account.setup("webhook", agents=["codex"])
    account.setup(agents=["claude"])
    assert [account.consent(agent) for agent in NAMES[:3]] == [{"desktop"}, {"webhook"}, set()]
    assert list(account.remove("codex")) == ["codex"]
    assert manifest.grant_of(home.state, "codex", installed=False) == set()
    assert account.consent("") == account.consent("claude") == {"desktop"}
    links = {paths.LINKS, f"{paths.LINKS}/agent-notify", f"{paths.LINKS}/claude"}
    assert set(account.files()) == {".claude", SETTINGS, *links}
    account.setup(agents=["codex"])
    assert account.consent("codex") == {"desktop"}


def test_the_choice_of_a_setup_with_no_agent_serves_send_then_passes_to_the_first_agent(account):
    account.setup("webhook", agents=[])
    assert (account.files(), account.consent("")) == ({}, {"desktop", "webhook"})
    account.home.write(CONFIG, "")
    assert list(account.setup(agents=[])) == ["codex"]
    assert account.consent("codex") == {"webhook"}
    account.remove("codex")
    assert account.consent("") == {"desktop"}


def test_remove_revokes_a_setup_that_found_no_agent(account):
    account.setup("push", agents=[])
    account.remove()
    assert account.consent("") == {"desktop"}


def test_a_namesakes_hook_and_a_users_hook_in_our_group_survive(account, home):
    home.write(SETTINGS, json.dumps({"hooks": {"Stop": [{"hooks": [NAMESAKE]}]}}))
    account.setup()
    edited, mine = load(home, SETTINGS), {"type": "command", "command": "agent-notify hook claude"}
    edited["hooks"]["Stop"][1]["hooks"].insert(0, mine)
    home.write(SETTINGS, json.dumps(edited | {"model": "opus"}))
    assert account.setup()["claude"].files == {str(home.path / SETTINGS): "unchanged"}
    account.remove()
    groups = [{"hooks": [NAMESAKE]}, {"hooks": [mine]}]
    assert load(home, SETTINGS) == {"hooks": {"Stop": groups}, "model": "opus"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{\n  "a": [1,],\n  "b": 2\n}', "not valid JSON at line 2"),
        (b'{\n\n  // Mine\n  "a": 1\n}', "not valid JSON at line 3"),
        (b'{\n  "a": NaN\n}', "not valid JSON at line 2"),
        (b'\xef\xbb\xbf{\n"\xe9": 1\n}', "not UTF-8 at line 2"),
        ("{}".encode("utf-16"), "not UTF-8 at line 1"),
        (b"[]", "wrong shape at line 1"),
        (b'{\n  "hooks": []\n}', "wrong shape at line 2"),
        (b'{\n  "hooks": {\n    "Stop": {}\n  }\n}', "wrong shape at line 3"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_unreadable_settings_are_refused_and_the_other_agents_go_on(account, home, data, cause):
    path = home.write(SETTINGS, "")
    path.write_bytes(data)
    before, reports = account.files(), account.setup()
    [error] = reports["claude"].errors
    assert error.startswith(str(path)) and cause in error
    assert {HOOKS, PLUGIN} < set(account.files())
    assert not any(report.errors for report in account.remove().values())
    assert account.files() == before


def test_settings_that_break_later_lose_consent_at_once_and_our_hooks_once_mended(account, home):
    path = home.write(SETTINGS, '{"a": 1}')
    account.setup()
    wired = path.read_text()
    path.write_text(wired + ",")
    assert str(path) in account.remove(purge=True)["claude"].errors[0]
    assert account.consent("claude") == set()
    assert path.read_text() == wired + ","
    assert (home.state / paths.MANIFEST).exists()
    path.write_text(wired)
    account.remove()
    assert path.read_text() == '{"a": 1}'


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\ufeff",
        "\n",
        "{}",
        '{"hooks": {}}\n',
        '{"hooks": {"Stop": []}, "mcpServers": {}}',
        '\ufeff{\r\n\t"name": "José \\u00e9 設計",\r\n\t"n": 1.50\r\n}\r\n',
    ],
)
def test_settings_as_people_save_them_come_back_byte_for_byte(account, home, text):
    for name in (SETTINGS, HOOKS, ".claude.json"):
        home.write(name, text)
    before = account.files()
    account.setup(mcp=True)
    assert is_ours(load(home, SETTINGS)["hooks"]["Stop"][0]["hooks"][0])
    assert load(home, ".claude.json")["mcpServers"]["agent-notify"]["alwaysLoad"] is True
    account.setup()
    account.remove()
    assert account.files() == before


def test_codex_hooks_lose_their_bom_for_good_once_the_user_has_added_to_them(account, home):
    path = home.write(HOOKS, "\ufeff{}")
    account.setup()
    home.write(HOOKS, json.dumps(json.loads(path.read_text()) | {"description": "Mine"}))
    account.remove()
    assert path.read_text() == '{"description": "Mine"}'


def test_our_entries_take_the_files_style(account, home):
    def saved(document):
        text = json.dumps(document, indent="\t", ensure_ascii=False)
        return "\ufeff" + text.replace("\n", "\r\n")

    path = home.write(SETTINGS, saved({"é": 1, "hooks": {"Stop": [{"hooks": [NAMESAKE]}]}}))
    account.setup()
    assert path.read_bytes().decode() == saved(load(home, SETTINGS))


@pytest.mark.parametrize("mode", [0o600, 0o644])
def test_a_link_into_dotfiles_keeps_the_link_and_the_mode(account, home, mode):
    real, link = home.write("dotfiles/claude.json", "{}\n"), home.write(SETTINGS, "")
    real.chmod(mode)
    link.unlink()
    link.symlink_to("../dotfiles/claude.json")
    for step, wired in ((account.setup, True), (account.remove, False)):
        step()
        assert link.is_symlink() and stat.S_IMODE(real.stat().st_mode) == mode
        assert ("hooks" in real.read_text()) == wired


def test_a_read_only_file_is_refused_with_what_to_add_by_hand(account, home):
    real, link = home.write("store/claude.json", "{}\n"), home.write(SETTINGS, "")
    real.chmod(0o444)
    link.unlink()
    link.symlink_to(real)
    reason, _, addition = account.setup()["claude"].errors[0].partition("\n")
    assert reason == f"{link} is read-only. Add this to it by hand:"
    assert link.is_symlink() and real.read_text() == "{}\n"
    assert account.consent("claude") == {"desktop"}
    real.unlink()
    home.write(real, addition).chmod(0o444)
    assert account.setup()["claude"].files == {str(link): "unchanged"}
    assert "by hand" in account.remove()["claude"].errors[0]


def test_codex_settings_keep_their_comments_their_notify_and_their_last_table(account, home):
    text = '# Mine\nnotify = ["say", "done"]  # Loud\n\n[tui]\ntheme = "dark"'
    path = home.write(CONFIG, text)
    account.setup(mcp=True)
    assert path.read_text().startswith(text)
    loaded = tomllib.loads(path.read_text())
    assert loaded.pop("mcp_servers")["agent-notify"] == {
        "command": "/bin/sh",
        "args": [
            "-c",
            f'exec ~/{paths.LINKS}/agent-notify "$@" --state ~/{paths.LINKS}/codex',
            *["agent-notify", "mcp", "--agent", "codex"],
        ],
        "env_vars": [*origin.VARIABLES, "XDG_CONFIG_HOME", "XDG_STATE_HOME", "CODEX_HOME"],
    }
    assert loaded == tomllib.loads(text)
    account.remove()
    assert path.read_text() == text


@pytest.mark.parametrize(
    "text",
    [
        '[mcp_servers.docs]\ncommand = "true"\nenv = {\n  MODE = "fast", # Mine\n}\n',
        'at = 07:32\nbell = "\\e\\x07"\n',
        "limit = nan\n[tui]\nscale = [-nan, inf]\n",
    ],
)
def test_codex_settings_in_toml_1_1_or_with_nan_are_edited(account, home, text):
    path = home.write(CONFIG, text)
    assert account.setup(mcp=True)["codex"].errors == []
    assert path.read_text().startswith(text + "\n[mcp_servers.agent-notify]\n")
    account.remove()
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("agent", "name", "text", "cause"),
    [
        ("codex", CONFIG, "a = 1\nb =\n", "line 2"),
        ("codex", CONFIG, "mcp_servers = {}\n", "[table], and add this one:\n[mcp_servers.agent-"),
        ("codex", CONFIG, '[mcp_servers.agent-notify]\ncommand = "npx"\n', "another MCP server"),
        ("claude", ".claude.json", '{"mcpServers": {"agent-notify": {}}}', "another MCP server"),
        ("claude", ".claude/skills/agent-notify/SKILL.md", "---\nname: theirs\n", "not ours"),
        ("opencode", PLUGIN, "export default {}\n", "not ours"),
    ],
)
def test_what_is_not_ours_is_left_alone_and_named(account, home, agent, name, text, cause):
    path = home.write(name, text)
    before = account.files()
    [error] = account.setup(mcp=True)[agent].errors
    assert error.startswith(str(path)) and cause in error
    assert not account.remove()[agent].errors
    assert account.files() == before


def test_our_plugin_once_edited_is_left_alone_and_named(account, home):
    account.setup()
    edited = "// Mine now\n" + (home.path / PLUGIN).read_text("utf-8")
    path = home.write(PLUGIN, edited)
    for step in (account.setup, account.remove):
        assert step()["opencode"].errors[0].startswith(f"{path} was edited")
        assert path.read_text("utf-8") == edited


def test_the_plugin_is_told_how_it_was_installed(account, home):
    account.setup(mcp=True)
    lines = (home.path / PLUGIN).read_text("utf-8").splitlines()
    [line] = [line for line in lines if line.startswith("const INSTALL = ")]
    values = {"command": f"~/{paths.LINKS}/agent-notify", "state": f"~/{paths.LINKS}/opencode"}
    assert json.loads(line.partition("=")[2]) == values | {
        "answer": False,
        "agent": "opencode",
        "mcp": True,
        "inbox": False,
    }


def test_codex_hooks_keep_their_places_and_remove_says_when_others_must_move(account, home):
    theirs = {"hooks": [NAMESAKE]}
    home.write(HOOKS, json.dumps({"hooks": {"Stop": [theirs]}}))
    account.setup()
    assert account.remove()["codex"].todo == []
    account.setup()
    document = load(home, HOOKS)
    document["hooks"]["Stop"].append(theirs)
    home.write(HOOKS, json.dumps(document))
    account.setup("webhook", mcp=True)
    assert load(home, HOOKS) == document
    document["hooks"]["Stop"][1]["hooks"][0]["timeout"] = 99
    home.write(HOOKS, json.dumps(document))
    assert "trust each changed one again" in account.setup()["codex"].todo[0]
    first, ours, last = load(home, HOOKS)["hooks"]["Stop"]
    assert first == last == theirs and ours["hooks"][0]["timeout"] == 10
    assert "trust them again" in account.remove()["codex"].todo[0]


def test_a_write_by_the_agent_in_the_middle_of_setup_is_not_lost(account, home, monkeypatch):
    path, plan = home.write(".claude.json", '{"a": 1}'), change.plan

    def plan_then_write(*arguments):
        planned = plan(*arguments)
        if planned.path == path:
            path.write_text('{"a": 2}')
        return planned

    monkeypatch.setattr(change, "plan", plan_then_write)
    account.setup(mcp=True)
    assert load(home, path).keys() == {"a", "mcpServers"} and load(home, path)["a"] == 2


def test_two_profiles_are_both_wired_and_both_removed(account, home, monkeypatch):
    account.setup(agents=["claude"])
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDE_CONFIG_DIR", str(home.path / "work"))
        account.setup(agents=["claude"])
    assert {SETTINGS, "work/settings.json"} < set(account.files())
    account.remove()
    assert account.files() == {}


@pytest.mark.parametrize("damage", [None, "{"])
def test_without_its_record_remove_still_knows_our_entries(account, home, damage):
    home.write(SETTINGS, '{"a": 1}')
    account.setup(mcp=True)
    shutil.rmtree(home.state)
    if damage:
        home.write(home.state / paths.MANIFEST, damage)
    account.remove()
    assert {name: data for name, data in account.files().items() if data} == {SETTINGS: b'{"a": 1}'}
    assert account.consent("claude") == set()


def test_a_record_from_a_newer_release_stops_both_and_is_untouched(account, home):
    path = home.write(home.state / paths.MANIFEST, '{"version": 3}')
    for step in (account.setup, lambda: account.remove(purge=True)):
        with pytest.raises(UserError, match="newer"):
            step()
    assert (path.read_text(), account.files()) == ('{"version": 3}', {})


def test_only_purge_deletes_settings_and_history_and_only_after_the_last_agent(account, home):
    kept = [home.settings("[hold]\n"), home.write(home.state / "history", "")]
    account.setup()
    with pytest.raises(UserError, match="Claude Code still uses"):
        account.remove("codex", purge=True)
    assert account.consent("codex") == {"desktop"}
    account.remove()
    assert all(path.exists() for path in kept)
    account.remove(purge=True)
    assert not home.state.exists() and not home.settings_file.parent.exists()
    assert account.consent("claude") == set()


def test_python_dash_m_installs_the_program_and_not_the_module(account, home):
    sys.argv[0] = "/somewhere/agent_notify/__main__.py"
    account.setup()
    assert os.path.samefile(home.path / paths.LINKS / "agent-notify", home.executable)


def test_a_save_by_the_agent_while_the_draft_is_written_is_not_lost(account, home, monkeypatch):
    path = home.write(".claude.json", '{"a": 1}')

    def save_meanwhile(_):
        if (home.path / "..claude.json.agent-notify").exists() and load(home, path)["a"] == 1:
            path.write_text('{"a": 22}')

    monkeypatch.setattr(os, "fsync", save_meanwhile)
    account.setup(mcp=True)
    assert load(home, path).keys() == {"a", "mcpServers"} and load(home, path)["a"] == 22
