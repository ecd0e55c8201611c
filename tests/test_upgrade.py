"""What release 0.1.0 wrote and installed, made by that very code, goes on working."""

import json
import shlex

import pytest

from agent_notify.spool.records import Spool
from tests.rig import eventually, hooks
from tests.rig.banners import Banners
from tests.rig.copies import RELEASED, Copy
from tests.rig.mcp import Server

pytestmark = pytest.mark.slow

BASH = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "make"}}
TOKEN = "ExponentPushToken[abc]"
USERS_FILES = {
    ".claude/settings.json": '{\r\n\t"hooks": {"Stop": []},\r\n\t"model": "設計"\r\n}',
    ".claude.json": "{}\n",
    ".codex/hooks.json": "\ufeff{}",
    ".codex/config.toml": '# Mine\nmodel = "x"',
    ".config/opencode/opencode.json": "{}",
}


@pytest.fixture
def released(home):
    copy = Copy(home)
    copy.check_out(RELEASED)
    assert home.run("--version").stdout == "agent-notify 0.1.0\n"
    return copy


def read(home, *command):
    done = home.run(*command, "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def holds_all_of(new, old):
    """Later releases may add fields to JSON."""
    if isinstance(old, dict):
        return all(holds_all_of(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds_all_of, new, old))
    return new == old


def test_its_files_open_whole(home, desktop, released):
    installed = hooks.install(home, "claude", "--inbox")
    home.run("config", "set", "agents.claude.desktop.detail", "full")
    home.run("device", "add", TOKEN, "--name", "pixel")
    home.run("snooze", "1h")
    installed.fire({"hook_event_name": "PermissionRequest", "cwd": str(home.project), **BASH})
    desktop.wait_for(1)
    receipt = read(home, "send", "Deployed", "--request-id", "deploy-1", "--category", "attention")
    message = read(home, "inbox", "send", "s", "Rebase first")
    reports = [["status"], ["log"], ["config", "show"], ["device", "list"], ["inbox", "agents"]]
    reports.append(["inbox", "show", message["id"]])
    before = [read(home, *command) for command in reports]
    assert all(before)

    released.upgrade()
    for command, old in zip(reports, before, strict=True):
        assert holds_all_of(read(home, *command), old), command
    replayed = read(home, "send", "Deployed", "--request-id", "deploy-1", "--category", "attention")
    assert replayed == receipt | {"replayed": True}
    assert read(home, "send", "Progress")["reason"] == "snoozed"
    assert [each["text"] for each in read(home, "inbox", "read", "s")] == ["Rebase first"]

    # The wait that it opened is answered through the hook line that it installed.
    installed.fire({"hook_event_name": "PostToolUse", **BASH})
    eventually(lambda: [banner.title for banner in desktop.kept] == ["Deployed"])
    assert len(desktop.shown) == 2


def test_its_spool_records_are_told(home, desktop, released):
    installed = hooks.install(home, "codex")
    Spool(home.state).prepare()
    starting = home.write(Spool(home.state).starting, "")  # It keeps any worker from starting.
    for session, event in (("a", "PermissionRequest"), ("b", "Stop"), ("c", "UserPromptSubmit")):
        starting.touch()
        installed.fire(BASH | {"hook_event_name": event, "session_id": session})
    assert len(Spool(home.state).pending()) == 3

    released.upgrade()
    starting.unlink()
    home.hook("", {"kind": "ended"})
    titles = [banner.title for banner in desktop.wait_for(2)]
    assert titles == ["🔐 Codex needs approval", "✅ Codex finished"]
    assert [row["state"] for row in read(home, "status")] == ["approval", "finished", "working"]


def test_its_click_command_and_mcp_entry_still_run(home, desktop, released):
    hooks.install(home, "codex", "--mcp")
    home.hook("", {"session": "a", "kind": "plan"})
    desktop.wait_for(1)
    script = """
import pathlib, shlex, sys
from agent_notify.channels.desktop.backend import click_command
from agent_notify.store.history import History
state = pathlib.Path(sys.argv[1])
print(shlex.join([*click_command(state), History(state).latest_notices(1)[0].token]))
"""
    click = shlex.split(home.call(released.python, "-c", script, home.state).stdout)
    entry = (home.path / ".codex/config.toml").read_text()

    released.upgrade()
    assert home.call(*click).stdout == "Its terminal is not known.\n"
    assert f'args = ["mcp", "--agent", "codex", "--state", "{home.state}"]' in entry
    assert Server(home, "s").call("notify", title="Hello")["status"] == "submitted"


def test_its_hooks_and_plugin_work_in_the_real_agents(home, agent, model, desktop, released):
    assert home.run("setup").returncode == 0
    if agent.name == "codex":
        agent.trust_hooks()
    released.upgrade()
    agent.run(model.script())
    Banners(agent, desktop).expect("finished")
    assert home.run("doctor").returncode == 0


@pytest.mark.parametrize("sets_up_again", [False, True])
def test_remove_gives_back_the_bytes_from_before_its_setup(home, released, sets_up_again):
    def files():
        found = (path for path in home.path.rglob("*") if ".local" not in path.parts)
        return {path: path.is_file() and path.read_bytes() for path in found}

    home.stand_in("claude", hooks.NEWEST_CLAUDE)
    for name, text in USERS_FILES.items():
        home.write(name, text)
    before = files()
    assert home.run("setup", "--inbox").returncode == 0 and files() != before

    released.upgrade()
    if sets_up_again:
        assert home.run("setup").returncode == 0
    assert home.run("remove").returncode == 0
    assert files() == before
