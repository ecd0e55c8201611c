"""The installed hook lines: the same in every home, unable to fail, and proved by a probe."""

import json
import shlex
import shutil
import sys
from contextlib import closing

import pytest

from agent_notify import paths
from tests.rig import eventually, hooks
from tests.rig.home import Home
from tests.rig.hooks import is_silent, log

AGENTS = ["--agent=claude", "--agent=codex", "--agent=opencode"]
STOP = {"hook_event_name": "Stop", "session_id": "s", "turn_id": "t", "cwd": "/work/shop"}


def doctor(home, subject):
    checks = json.loads(home.run("doctor", "--json").stdout)["checks"]
    return {check["name"]: check for check in checks if check["subject"] == subject}


def agents_files(home):
    found = (path for path in home.path.rglob("*") if path.is_file())
    return {
        str(path.relative_to(home.path)): path.read_bytes()
        for path in found
        if path.relative_to(home.path).parts[0] not in (".local", "state")
    }


def test_another_machine_writes_the_same_bytes_and_they_work_there(home, desktop):
    with closing(Home("O'Brien José $x")) as other:
        other.env |= {"XDG_STATE_HOME": str(other.path / "state")}
        for each in (home, other):
            each.stand_in("claude", hooks.NEWEST_CLAUDE)
            assert each.run("setup", "--inbox", *AGENTS).returncode == 0
        assert agents_files(home) == agents_files(other) != {}
        line = hooks.Hooks(home, "codex").lines["Stop"]
        assert is_silent(other.call("sh", "-c", line, input=json.dumps(STOP), env=desktop.env))
        assert desktop.wait_for(1)[0].title == "✅ Codex finished"
        assert (len(log(other)), log(home)) == (1, [])


def test_the_links_hold_in_a_home_that_is_mounted_elsewhere(home):
    hooks.install(home, "codex")
    moved = shutil.copytree(
        home.path, home.root / "moved", symlinks=True, ignore=lambda *_: ["desks"]
    )
    assert (moved / paths.LINKS / "codex").resolve() == moved / home.state.relative_to(home.path)


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_every_line_is_silent_when_the_program_is_gone_or_broken(home, agent, shell):
    installed = hooks.install(home, agent, "--inbox")
    for gate in ("listening", "retrying"):
        home.write(home.state / gate, "")

    def all_are_silent():
        events = ({"hook_event_name": event} for event in installed.lines)
        return all(is_silent(installed.fire(event, shell)) for event in events)

    for broken in ("#!/gone/python\n", f"#!{sys.executable}\nimport uninstalled\n"):
        home.stand_in("agent-notify", broken)
        assert all_are_silent()
    home.executable.unlink()
    assert all_are_silent()
    home.kill_workers()  # The one that setup started would delete its own files meanwhile.
    shutil.rmtree(home.path / ".local")  # As on a machine where it was never installed.
    assert all_are_silent()


def test_a_line_names_the_agents_process_and_not_its_own_shell(home):
    installed = hooks.install(home, "codex")
    home.stand_in("agent-notify", 'echo "$@ ${PYTHONPATH-unset}"')
    script = 'echo $$; sh -c "$0"; true'
    done = home.call("sh", "-c", script, installed.lines["Stop"], env={"PYTHONPATH": "."})
    agent, arguments = done.stdout.splitlines()
    assert arguments.endswith(f"--parent {agent} unset")


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_only_a_failed_model_request_and_its_retry_start_python(home, separators):
    line = hooks.install(home, "codex").lines["PostModelRequest"]
    home.stand_in("agent-notify", "cat")

    def is_heard(**fields):
        event = json.dumps({"hook_event_name": "PostModelRequest", **fields}, separators=separators)
        heard = home.call("bash", "-c", line, input=event).stdout
        assert heard.strip() in ("", event)
        return bool(heard)

    assert not is_heard(status="completed")
    assert is_heard(status="failed", error='It said "status":"completed" \\n $(exit) %s')
    home.write(home.state / "retrying", "")
    assert is_heard(status="completed")


def test_a_failed_model_request_opens_the_way_for_its_retry_which_then_closes(home):
    installed = hooks.install(home, "codex")
    for status, is_open in (("failed", True), ("completed", False)):
        installed.fire(STOP | {"hook_event_name": "PostModelRequest", "status": status})
        eventually(lambda: (home.state / "retrying").exists() == is_open)  # noqa: B023


def test_lines_of_release_0_1_work_and_the_next_setup_replaces_them(home, desktop):
    installed = hooks.install(home, "codex")
    current = installed.path.read_text()
    words = shlex.join([str(home.executable), "hook", "codex", "--state", str(home.state)])
    document = json.loads(current)
    for [group] in document["hooks"].values():
        group["hooks"][0]["command"] = f"trap '' TERM; unset PYTHONPATH PYTHONHOME; exec {words}"
    installed.path.write_text(json.dumps(document, indent=2) + "\n")
    shutil.rmtree(home.path / paths.LINKS)

    assert is_silent(installed.fire(STOP))
    assert desktop.wait_for(1)[0].title == "✅ Codex finished"
    checks = doctor(home, "Codex")
    assert (checks["wired"]["status"], checks["command"]["status"]) == ("note", "ok")
    assert "trust each changed one again" in home.run("setup").stdout
    assert installed.path.read_text() == current
    assert "changed" not in home.run("setup").stdout.replace("unchanged", "")


def test_the_probe_shows_nothing_and_leaves_nothing_in_the_history(home, desktop):
    assert home.run("setup", *AGENTS).returncode == 0
    assert home.workers()
    for name in ("Claude Code", "Codex", "OpenCode"):
        checks = doctor(home, name)
        assert (checks["command"]["status"], checks["last event"]["status"]) == ("ok", "note")
    assert (desktop.shown, log(home), home.run("status", "--json").stdout) == ([], [], "[]\n")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("launch.detached = None", "no worker answers"),
        ("main.Hook._take_event = None", "does not reach the worker"),
        ("agents.named = None", "does not reach the worker"),
    ],
)
def test_setup_and_doctor_fail_where_the_hook_cannot_reach_a_worker(home, fault, cause):
    script = f"""#!{sys.executable}
import sys
from agent_notify import __main__, agents
from agent_notify.hook import main
from agent_notify.spool import launch
if "hook" in sys.argv:
    {fault}
sys.exit(__main__.main())
"""
    home.stand_in("agent-notify", script)
    done = home.run("setup", "--agent=codex")
    assert done.returncode == 1 and "Codex cannot alert you yet" in done.stdout
    assert "Codex cannot alert" in done.stderr and cause in done.stderr
    assert cause in doctor(home, "Codex")["command"]["detail"]
