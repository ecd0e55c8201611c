"""A worker in a sandbox serves that sandbox, and nobody else."""

import json
from subprocess import PIPE

import pytest

from tests.rig import eventually, need
from tests.rig.relay import tell
from tests.rig.stand_ins import Service
from tests.rig.stored import wait_for_receipts

ASKS = {"hook_event_name": "PermissionRequest", "session_id": "inside", "tool_name": "Bash"}


def without_a_network():
    return [need("unshare"), "--map-current-user", "--net"]


def bubblewrap(*options):
    return [need("bwrap"), "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc", *options]


@pytest.fixture
def phone(home):
    with Service() as phone:
        home.settings(f'[webhook.phone]\nurl = "{phone.url}"\nafter = 0\n')
        home.run("setup", "--desktop", "--webhook")
        home.kill_workers()
        yield phone


def test_a_worker_without_a_network_keeps_the_phone_from_nobody_else(home, desktop, phone):
    event = json.dumps({"agent": "aider", "session": "inside", "kind": "question"})
    home.call(*without_a_network(), home.executable, "hook", input=event)
    desktop.wait_for(1)
    tell(home, "outside", "approval")
    assert phone.wait_for(1)[0].json["kind"] == "approval"


def test_a_command_in_a_sandbox_leaves_no_worker_in_charge_of_the_outside(home, desktop, phone):
    tell(home, "first", "approval")
    phone.wait_for(1)
    home.kill_workers()
    done = home.call(*without_a_network(), home.executable, "rename", "first", "Renamed")
    assert done.returncode == 0, done.stderr
    tell(home, "second", "plan")
    assert phone.wait_for(2)[1].json["kind"] == "plan"


@pytest.mark.parametrize("options", [[], ["--unshare-net"], ["--die-with-parent"]], ids=str)
def test_the_finish_of_a_run_that_ends_its_sandbox_is_told(home, desktop, options):
    home.run("setup", "--desktop")
    home.spawn(*bubblewrap(*options), home.executable, "run", "--", "true").wait()
    # On a busy machine the sandbox ends first, and a command then takes up what it left.
    eventually(lambda: "true finished" in home.run("log").stdout and desktop.shown)
    assert [banner.title for banner in desktop.shown] == ["✅ true finished"]


def test_the_last_hook_in_a_sandbox_waits_for_its_worker_and_no_other_does(home, desktop):
    home.run("setup", "--desktop")
    ending = home.write("event.json", '{"hook_event_name": "SessionEnd", "session_id": "s"}')
    script = f"agent-notify send Inside; touch sent; read _; agent-notify hook claude <{ending}"
    sandbox = home.spawn(*bubblewrap("--die-with-parent"), "sh", "-c", script, stdin=PIPE)
    eventually(lambda: (home.path / "sent").exists())
    home.run("send", "Outside")
    for worker in home.workers():
        worker.suspend()
    home.hook("claude", ending.read_text())
    assert not queries_to_drain(home)
    sandbox.communicate(b"\n")
    assert queries_to_drain(home)


def queries_to_drain(home):
    return [path for path in home.state.glob("desks/*/spool/*.json") if "drain" in path.read_text()]


def test_a_session_goes_with_its_sandbox_and_not_before(home, desktop):
    home.run("setup", "--desktop")
    payload = home.write("event.json", json.dumps(ASKS))
    script = f"CLAUDE_PID=$$ agent-notify hook claude <{payload}; sleep 600"
    sandbox = home.spawn(*bubblewrap("--die-with-parent"), "sh", "-c", script)
    desktop.wait_for(1)
    wait_for_receipts(home, 1)
    assert home.run("status", "--count").stdout == "1\n"
    sandbox.kill()
    eventually(lambda: home.run("status", "--json").stdout == "[]\n" and not desktop.showing)
