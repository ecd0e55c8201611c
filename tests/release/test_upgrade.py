"""What each earlier release wrote and installed, made by that very code, goes on working."""

import json
import shlex
import tomllib

import pytest

from agent_notify.spool.records import Spool
from tests.rig import eventually, hooks
from tests.rig.asking import Asking, decision, labels
from tests.rig.banners import Banners, wire
from tests.rig.barrier import settle
from tests.rig.copies import RELEASED, WITH_THE_RELAY, Copy
from tests.rig.mcp import Server
from tests.rig.relay import Relay, tell
from tests.rig.steps import Stall
from tests.rig.waiting import DEADLINE

COMMITS = {"0.1.0": RELEASED, "0.2.0": WITH_THE_RELAY}
BASH = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "make"}}
TOKEN = "ExponentPushToken[abc]"
USERS_FILES = {
    ".claude/settings.json": '{\r\n\t"hooks": {"Stop": []},\r\n\t"model": "設計"\r\n}',
    ".claude.json": "{}\n",
    ".codex/hooks.json": "\ufeff{}",
    ".codex/config.toml": '# Mine\nmodel = "x"',
    ".config/opencode/opencode.json": "{}",
}

since_the_relay_and_answering = pytest.mark.parametrize("released", ["0.2.0"], indirect=True)


@pytest.fixture(params=COMMITS)
def released(request, home):
    copy = Copy(home)
    copy.check_out(COMMITS[request.param])
    assert home.run("--version").stdout == f"agent-notify {request.param}\n"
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


@since_the_relay_and_answering
def test_its_files_open_whole_with_a_pairing_and_a_request_with_buttons(home, desktop, released):
    home.settings('[desktop]\ndetail = "request"')
    ask = Asking(home, "--answer")
    with Relay(home) as relay:
        box = relay.machine()
        tell(box, "blog", "question")
        relayed = desktop.wait_for(1)[0]
        hook = ask(command="make")
        assert labels(desktop.wait_for(2)[1]) == ["Approve", "Deny"]
        eventually(lambda: [each["status"] for each in read(home, "log")] == ["submitted"] * 2)
        reports = [["status"], ["config", "show"], ["relay", "list"]]
        before = [read(home, *command) for command in reports]
        logged = read(home, "log")
        assert len(before[0]) == 2 and before[2]["machines"]

        # The buttons go with the worker, and the agent's own dialog is left to decide.
        released.upgrade()
        again = desktop.wait_for(3)[2]
        assert "no longer work" in again.body and labels(again) == []
        assert decision(hook) is None
        settle(home)
        assert desktop.showing == [relayed, again]
        for command, old in zip(reports, before, strict=True):
            assert holds_all_of(read(home, *command), old), command
        assert holds_all_of(read(home, "log")[:2], logged)

        tell(box, "blog", "working")
        ask.installed.fire({"hook_event_name": "PostToolUse", **BASH})
        eventually(lambda: not desktop.showing)

    hook = ask(command="make install")
    assert desktop.wait_for(4)[3].body.startswith("Bash: make install")
    desktop.press("Approve")
    assert decision(hook) == {"behavior": "allow"}


@since_the_relay_and_answering
def test_its_autostart_entry_listens_until_the_last_revoke(home, desktop, released):
    with Relay(home) as relay:
        box = relay.machine()
        home.kill_workers()
        released.upgrade()
        listener = relay.log_in()
        tell(box, "shop", "approval")
        assert desktop.wait_for(1)[0].body == "box: shop"
        assert home.run("relay", "revoke", "box").returncode == 0
        assert (listener.wait(DEADLINE), relay.autostart_entry.exists()) == (0, False)


@since_the_relay_and_answering
def test_its_plugin_alerts_and_its_requests_can_only_be_denied(
    home, opencode, model, desktop, released
):
    home.settings('[desktop]\ndetail = "request"')
    wire(opencode, desktop, "--answer")
    [plugin] = home.path.glob(".config/opencode/**/agent-notify.js")
    installed = plugin.read_bytes()

    released.upgrade()
    terminal = opencode.open(daemon=True)
    terminal.submit(model.script(opencode.shell("touch file"), rest := Stall()))
    [banner] = desktop.wait_for(1)
    assert (banner.title, labels(banner)) == ("🔐 OpenCode needs approval", ["Deny"])
    shown = read(home, "answer", "shop")
    assert shown["choices"] == ["deny"] and shown["gap"]
    refused = home.run("answer", "shop", "approve", "--request", shown["request"], "--json")
    assert json.loads(refused.stdout)["status"] == "not_offered"
    denied = read(home, "answer", "shop", "deny", "--request", shown["request"])
    assert denied["status"] == "answered"
    rest.release()
    assert desktop.wait_for(2)[1].title == "✅ OpenCode finished"
    assert not (home.project / "file").exists() and plugin.read_bytes() == installed


def test_its_spool_records_are_told(home, desktop, released):
    installed = hooks.install(home, "codex")
    home.kill_workers()  # Since 0.2.0, setup starts one.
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
    config = tomllib.loads((home.path / ".codex/config.toml").read_text())
    entry = config["mcp_servers"]["agent-notify"]

    released.upgrade()
    assert home.call(*click).stdout == "Its terminal is not known.\n"
    server = Server(home, "s", argv=[entry["command"], *entry["args"]])
    assert server.call("notify", title="Hello")["status"] == "submitted"


def test_its_hooks_and_plugin_work_in_the_real_agents(home, agent, model, desktop, released):
    assert home.run("setup").returncode == 0
    if agent.name == "codex":
        agent.trust_hooks()
    released.upgrade()
    agent.run(model.script())
    Banners(agent, desktop).expect("finished")
    checks = json.loads(home.run("doctor", "--json").stdout)["checks"]
    assert [each["status"] for each in checks if each["name"] == "command"] == ["ok"]
    assert [each for each in checks if each["status"] == "broken"] == []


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


def test_an_agent_that_it_removed_stays_out(home, released):
    for folder in (".codex", ".config/opencode"):
        (home.path / folder).mkdir(parents=True)
    assert home.run("setup").returncode == home.run("remove", "--agent", "codex").returncode == 0
    released.upgrade()
    assert [each["agent"] for each in read(home, "setup")["agents"]] == ["opencode"]
