"""The six later agents, through the real `setup` and their installed hooks."""

import json

import pytest

from agent_notify import agents
from agent_notify.agents import hook_lines
from agent_notify.agents.edits import Install
from agent_notify.store import manifest
from tests.rig import eventually
from tests.rig.hooks import is_silent
from tests.unit.agents.test_more_agents import cursor

HOOK_FILES = {
    "gemini": ".gemini/extensions/agent-notify/hooks/hooks.json",
    "copilot": ".copilot/hooks/agent-notify.json",
    "qwen": ".qwen/settings.json",
    "cursor": ".cursor/hooks.json",
}


def commands(value):
    if isinstance(value, dict) and "command" in value:
        return [value["command"]]
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [command for part in parts for command in commands(part)]


def test_cursors_hook_takes_a_here_document_and_is_off_its_permission_hooks(home, desktop):
    assert home.run("setup", "--agent", "cursor").returncode == 0
    written = json.loads((home.path / HOOK_FILES["cursor"]).read_bytes())
    assert written["version"] == 1 and "//" not in json.dumps(written)
    assert {*written["hooks"]} == {"sessionStart", "beforeSubmitPrompt", "stop", "sessionEnd"}
    [stop] = written["hooks"]["stop"]
    payload = json.dumps(cursor("stop", status="completed"))
    assert is_silent(home.call("bash", "-c", f"{stop['command']} <<'EOF'\n{payload}\nEOF"))
    assert desktop.wait_for(1)[0].title == "✅ Cursor finished"
    assert "has never been run" in home.run("doctor").stdout


@pytest.mark.parametrize("name", HOOK_FILES)
def test_every_line_is_silent_once_the_program_is_gone(home, name):
    assert home.run("setup", "--agent", name).returncode == 0
    lines = commands(json.loads((home.path / HOOK_FILES[name]).read_bytes()))
    home.executable.unlink()
    (home.state / "listening").touch()
    assert len(lines) == len(agents.named(name).install.EVENTS)
    assert all(is_silent(home.call("bash", "-c", line, input="{}")) for line in lines)


def test_a_neutral_event_under_one_of_these_names_keeps_its_channels_and_settings(home, desktop):
    home.settings('[agents.gemini.desktop]\ndetail = "none"\n')
    home.run("setup", "--agent", "codex", "--desktop", "--webhook")
    for command in ("setup", "remove"):
        home.run(command, "--agent", "gemini")
        assert manifest.grant_of(home.state, "gemini", installed=False) == {"desktop", "webhook"}
    home.hook("", {"agent": "gemini", "kind": "approval", "cwd": str(home.project)})
    assert desktop.wait_for(1)[0].body == ""
    home.hook("", {"agent": "gemini", "kind": "working", "cwd": str(home.project)})
    eventually(lambda: not desktop.showing)


def test_a_newly_found_agent_gets_the_choice_that_the_others_have_but_no_inbox(home):
    home.write(".codex/config.toml", "")
    home.run("setup", "--webhook", "--inbox")
    home.write(".qwen/settings.json", "")
    home.run("setup")
    assert manifest.grant_of(home.state, "qwen", installed=True) == {"webhook", "mcp"}


def test_qwens_comments_stay_and_a_broken_file_stops_no_other_agent(home):
    original = '// Mine\n{\n  "ui": {} // Last\n}\n'
    settings = home.write(".qwen/settings.json", original)
    broken = home.write(".cursor/hooks.json", "{")
    done = home.run("setup", "--mcp")
    assert (done.returncode, broken.read_text()) == (1, "{")
    assert '"ui": {}, // Last\n' in settings.read_text()
    install = Install("qwen", "", "", frozenset())
    assert hook_lines.installed_command(settings, install)
    home.run("remove")
    assert settings.read_text() == original


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("gemini", '{"hooksConfig": {"enabled": false}} // Off'),
        ("gemini", '{"hooksConfig": {"disabled": ["agent-notify"]}}'),
        ("copilot", '{"disableAllHooks": true}'),
        ("qwen", '{/* Off */ "disableAllHooks": true}'),
    ],
)
def test_setup_fails_where_hooks_are_switched_off(home, name, text):
    home.write(f".{name}/settings.json", text)
    done = home.run("setup", "--agent", name)
    assert done.returncode == 1 and "switched off" in done.stderr


@pytest.mark.parametrize(("release", "code"), [("0.79.0", 1), ("0.82.0", 0)])
def test_setup_names_the_release_that_an_old_pi_needs(home, release, code):
    home.stand_in("pi", f"echo {release}")
    done = home.run("setup")
    assert done.returncode == code and "Upgrade it to 0.84.4" in done.stdout
