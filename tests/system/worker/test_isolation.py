"""A session's alerts depend neither on who started the worker, nor on any other session."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from agent_notify.channels.desktop.linux import dbus
from agent_notify.spool.records import Spool
from agent_notify.store.history import DAY
from tests.rig import eventually, hooks, need
from tests.rig.desktop import Desktop
from tests.rig.hangs import hang
from tests.rig.mcp import Server
from tests.rig.stand_ins import HANG, Service
from tests.rig.stored import receipts, wait_for_receipts
from tests.system.channels.desktop.conftest import Sender
from tests.system.worker.test_faults import event, told

BASH = {"hook_event_name": "PermissionRequest", "session_id": "s", "tool_name": "Bash"}


@pytest.fixture
def service():
    with Service() as service:
        yield service


def webhook(home, url, more="after = 0"):
    home.settings(f'[webhook.team]\nurl = "{url}"\ndetail = "project"\n{more}\n')
    assert home.run("setup", "--desktop", "--webhook").returncode == 0


def notes(home, status="note"):
    checks = json.loads(home.run("doctor", "--json").stdout)["checks"]
    return {check["name"]: check for check in checks if check["status"] == status}


def stored(home):
    return b"".join(path.read_bytes() for path in home.state.rglob("*") if path.is_file())


def test_the_worker_descends_from_nobody_and_keeps_no_private_variable(home, desktop):
    server = Server(home, "s", env={"SOME_API_KEY": "SECRET", "HTTP_PROXY": "http://127.0.0.1:9"})
    server.call("notification_status")
    (worker,) = home.workers()
    assert psutil.Process(server.process.pid).children(recursive=True) == []
    assert not {"SOME_API_KEY", "HTTP_PROXY"} & worker.environ().keys() and worker.cwd() == "/"


def test_the_settings_are_those_that_setup_used(home, desktop):
    home.settings('desktop.detail = "none"')
    home.run("setup")
    elsewhere = {"XDG_CONFIG_HOME": home.write("own/agent-notify/config.toml", "").parents[1]}
    home.hook("", event("a"), env=elsewhere)
    assert desktop.wait_for(1)[0].body == ""
    assert home.run("config", "path", env=elsewhere).stdout == f"{home.settings_file}\n"


@pytest.mark.parametrize("scheme", ["http", "json"], ids=["webhook", "apprise"])
def test_each_session_sends_with_its_own_proxy_and_variables(home, service, scheme):
    webhook(home, f"{scheme}://{service.host}/${{TOPIC}}")
    with Service() as proxy:
        home.hook("", event("a"), env={"TOPIC": "SECRET-a", "HTTP_PROXY": proxy.url})
        home.hook("", event("b"), env={"TOPIC": "SECRET-b"})
        service.wait_for(1)
        exempt = {"TOPIC": "SECRET-c", "http_proxy": proxy.url, "NO_PROXY": "127.0.0.1"}
        home.hook("", event("c"), env=exempt)
        assert [each.path for each in proxy.wait_for(1)] == [f"{service.url}/SECRET-a"]
        assert [each.path for each in service.wait_for(2)] == ["/SECRET-b", "/SECRET-c"]
    assert b"SECRET" not in stored(home)


def test_doctor_names_a_variable_that_it_has_and_a_session_lacks(home, service):
    webhook(home, f"{service.url}/${{TOKEN}}")
    home.hook("", event("shop", "working"))
    done = home.run("doctor", env={"TOKEN": "SECRET"})
    assert done.returncode == 1 and "TOKEN is not set for Agent · shop" in done.stdout
    home.hook("", event("shop", "working"), env={"TOKEN": "SECRET"})
    assert home.run("doctor", env={"TOKEN": "SECRET"}).returncode == 0


def test_any_command_brings_back_a_killed_worker_which_asks_the_agent_for_its_variables(
    home, desktop, service
):
    webhook(home, f"{service.url}/${{TOKEN}}", "after = 3")
    agent = home.spawn("sleep", "600", env={"TOKEN": "ours"})
    home.hook("claude", BASH, env={"CLAUDE_PID": agent.pid, "TOKEN": "ours"})
    wait_for_receipts(home, 1)
    home.kill_workers()
    home.run("config", "path", env={"TOKEN": "another"})
    assert service.wait_for(1)[0].path == "/ours"
    assert "killed" in notes(home)


def test_a_container_that_shares_the_home_has_its_own_worker_and_is_not_taken_for_dead(
    home, desktop
):
    apart = [
        need("unshare"),
        "--map-current-user",
        "--keep-caps",
        "--pid",
        "--fork",
        "--mount-proc",
    ]
    if home.call(*apart, "true").returncode:
        pytest.skip("there are no process namespaces here")
    home.hook("claude", BASH | {"session_id": "host"}, env={"CLAUDE_PID": os.getpid()})
    desktop.wait_for(1)
    payload = home.write("event.json", json.dumps(BASH))
    script = (
        f"CLAUDE_PID=$$ agent-notify hook claude <{payload}; agent-notify send Inside; sleep 2; "
    )
    home.spawn(*apart, "sh", "-c", f"{script}agent-notify status --count >count; sleep 600")
    eventually(
        lambda: (home.path / "count").exists() and (home.path / "count").read_text() == "2\n"
    )
    assert (len(desktop.kept), len(home.workers())) == (3, 2)
    assert home.run("status", "--count").stdout == "2\n"


def test_a_session_that_is_resumed_in_another_login_outlives_its_old_process(
    home, desktop, display
):
    old, new = (home.spawn("sleep", "600") for _ in range(2))
    home.hook("claude", BASH, env={"CLAUDE_PID": old.pid})
    desktop.wait_for(1)
    with closing(Desktop(home, display, name="other")) as other:
        there = {"CLAUDE_PID": new.pid, "DBUS_SESSION_BUS_ADDRESS": other.address}
        home.hook("claude", {"hook_event_name": "UserPromptSubmit", "session_id": "s"}, env=there)
        home.hook("claude", BASH, env=there)
        other.wait_for(1)
        ending = {"hook_event_name": "SessionEnd", "session_id": "s", "reason": "logout"}
        home.hook("claude", ending, env={"CLAUDE_PID": old.pid})
        old.kill()
        time.sleep(3)
        assert (len(other.showing), desktop.showing) == (1, [])
        assert home.run("status", "--count").stdout == "1\n"


def test_open_requests_are_shown_after_a_new_login_and_go_when_answered(home, desktop, display):
    home.hook("", event("before"))
    wait_for_receipts(home, 1)
    desktop.stop_bus()
    home.hook("", event("meanwhile"))
    eventually(lambda: "cannot be reached" in home.run("log").stdout)
    with closing(Desktop(home, display, name="other")) as other:
        home.run("status", env={"DBUS_SESSION_BUS_ADDRESS": other.address})
        other.wait_for(2)
        home.hook("", event("after"))  # The session still has the old bus's address.
        other.wait_for(3)
        home.hook("", event("before", "working"))
        eventually(lambda: sorted(each.body for each in other.showing) == ["after", "meanwhile"])
        assert set(told(other).values()) == {1}


def test_a_kill_leaves_few_sends_in_doubt(home, service):
    webhook(home, service.url)
    spool, now = Spool(home.state), time.time()
    for number in range(100):
        fields = {"type": "request_opened", "kind": "plan", "session": f"s{number}", "at": now}
        spool.put({"event": fields | {"agent": "aider"}, "origin": {}, "installed": False})
    spool.start()
    eventually(lambda: receipts(home))
    home.kill_workers()

    def statuses():
        entries = json.loads(home.run("log", "--json", "-n", "200").stdout)
        return [entry["channels"][1]["status"] for entry in entries]

    eventually(lambda: len(statuses()) == 100 and {*statuses()} <= {"submitted", "unknown"})
    assert statuses().count("unknown") <= 4
    assert len({each.json["session"] for each in service.requests}) == len(service.requests) >= 96


def test_a_banner_that_a_frozen_daemon_shows_late_is_still_withdrawn(home, desktop, monkeypatch):
    monkeypatch.setattr(dbus, "SHOW_WITHIN", 0.2)
    with closing(Sender(home.state)) as sender:
        assert eventually(lambda: sender.ready() is None)
        desktop.freeze_daemon()
        outcome = sender.run(sender.show(kind="approval"))
        assert not sender.run(sender.backend.withdraw(outcome.handle))
        desktop.resume_daemon()
        eventually(lambda: sender.run(sender.backend.withdraw(outcome.handle)))
        eventually(lambda: sender.sees(lambda: desktop.shown and not desktop.showing))
        assert outcome.status == "unknown"


def test_a_push_that_was_cut_off_is_cleared_when_the_wait_ends(home, service):
    service.script = [HANG]
    webhook(home, f"ntfy://{service.host}/topic")
    home.hook("", event("a"))
    [sent] = service.wait_for(1)
    home.kill_workers()
    home.hook("", event("a", "working"))
    assert service.wait_for(2)[1].path == f"/topic/{sent.json['sequence_id']}/clear"


def test_a_record_from_a_release_that_was_rolled_back_is_told(home, desktop):
    spool = Spool(home.state)
    fields = {"type": "request_opened", "kind": "plan", "at": time.time(), "agent": "a", "new": 1}
    record = {"event": fields, "origin": {"new": 1}, "installed": False, "format": 9}
    home.write(spool.put({}), json.dumps(record | {"release": "99.0.0", "python": sys.executable}))
    home.hook("", event("b"))
    assert len(desktop.wait_for(2)) == 2 and "rollback" in notes(home)


@pytest.mark.parametrize("is_running", [False, True])
def test_a_doorbell_that_was_restored_as_a_file_is_replaced(home, desktop, is_running):
    home.hook("", event("a"))
    desktop.wait_for(1)
    if not is_running:
        home.kill_workers()
    os.unlink(Spool(home.state).doorbell)
    home.write(Spool(home.state).doorbell, "")
    home.hook("", event("b"))
    desktop.wait_for(2)
    eventually(lambda: len(home.workers()) == 1)
    assert "doorbell" in notes(home) and set(told(desktop).values()) == {1}


def test_a_umask_that_forbids_entering_folders_stops_nothing(home, desktop):
    home.call("sh", "-c", "umask 177; agent-notify run true; agent-notify setup --agent codex")
    assert len(desktop.wait_for(1)) == 1
    folders = [path for path in home.path.rglob("*") if path.is_dir()]
    assert len(folders) > 5 and all(path.stat().st_mode & 0o100 for path in folders)


@pytest.mark.parametrize("path", ["lost/.git/HEAD", ".claude/sessions/{pid}.json"])
def test_a_folder_that_hangs_costs_only_its_label(home, desktop, path):
    hang(home, path.format(pid=os.getpid()), "ref: refs/heads/main\n")
    for _ in range(3):
        lost = BASH | {"cwd": str(home.path / "lost")}
        home.hook("claude", lost, env={"CLAUDE_PID": os.getpid()})
    home.hook("", event("other"))
    eventually(lambda: told(desktop) == {"lost": 1, "other": 1}, timeout=40)


def test_a_webhook_that_is_not_granted_has_no_text_kept_for_it(home, replay, say):
    home.settings('[webhook.a]\nurl = "http://127.0.0.1"\ndetail = "full"')
    question = {"questions": [{"question": "Which rate?"}]}
    say(
        "PermissionRequest",
        1,
        tool_name="AskUserQuestion",
        tool_input=question,
        session_title="Tax",
    )
    assert (
        replay.kinds == ["question"]
        and b"Which rate" not in stored(home)
        and b"Tax" not in stored(home)
    )


def test_an_old_logins_records_are_pruned(home):
    old = Spool(home.state, "old")
    stale, fresh = (old.put({"problem": "Private"}) for _ in range(2))
    home.write(f"{old.folder}/host", "another")
    os.utime(stale, (0, time.time() - 2 * DAY))
    home.hook("", event("a"))
    eventually(lambda: old.pending() == [fresh])


def test_watching_goes_on_across_a_purge(home):
    watch = home.spawn(home.executable, "status", "--watch", "--count", stdout=subprocess.PIPE)
    assert watch.stdout.readline() == b"0\n"
    for _ in range(2):
        home.hook("", event("a"))
        assert watch.stdout.readline() == b"1\n"
        home.run("remove", "--purge")
        assert watch.stdout.readline() == b"0\n" and not home.state.exists()


def test_a_state_folder_that_is_deleted_and_made_again_has_one_worker(home, desktop):
    home.hook("", event("a"))
    wait_for_receipts(home, 1)
    (first,) = home.workers()
    first.suspend()
    shutil.rmtree(home.state)
    home.hook("", event("b"))
    desktop.wait_for(2)
    first.resume()
    eventually(lambda: len(home.workers()) == 1 and first not in home.workers())
    assert [banner.body for banner in desktop.showing] == ["b"]


@pytest.mark.parametrize("at", [-1e30, 1, 1e30, float("nan")])
def test_an_absurd_time_is_taken_for_now(home, desktop, at):
    home.hook("opencode", {"event": "finished", "session": "s", "at": at})
    assert len(desktop.wait_for(1)) == 1
    assert abs(json.loads(home.run("log", "--json").stdout)[0]["at"] - time.time()) < 600


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE sessions SET data = json_set(data, '$.wait.due', 'soon') WHERE key LIKE '%a'",
        "UPDATE sessions SET data = json_set(data, '$.marks.turn', 'x') WHERE key LIKE '%a'",
        "UPDATE notices SET data = json_set(data, '$.at', -1e30, '$.requests', json('[1]'))",
        "UPDATE deliveries SET due = 0, target = 'x'",
        "UPDATE places SET data = '{'",
    ],
)
def test_a_stored_value_of_the_wrong_kind_stops_no_other_session(home, desktop, damage):
    home.hook("", event("a"))
    wait_for_receipts(home, 1)
    home.kill_workers()
    with closing(sqlite3.connect(home.state / "history.db")) as db, db:
        assert db.execute(damage).rowcount
    home.hook("", event("a", "working"))
    home.hook("", event("b"))
    eventually(lambda: told(desktop)["b"] == 1)
    for command in ("status", "log", "doctor"):
        assert "Traceback" not in home.run(command).stderr


def test_doctor_says_which_process_a_stopped_worker_is(home, desktop):
    home.hook("", event("a"))
    desktop.wait_for(1)
    (worker,) = home.workers()
    worker.suspend()
    assert f"End process {worker.pid}" in notes(home, "broken")["answers"]["fix"]


@pytest.mark.parametrize(("agent", "starts"), [("claude", 0), ("codex", 1)])
@pytest.mark.parametrize("flags", [[], ["--inbox"]], ids=["plain", "inbox"])
def test_an_ordinary_tool_call_starts_python_no_more_than_it_must(home, agent, starts, flags):
    installed, counter = hooks.install(home, agent, *flags), home.write("starts", "")
    home.stand_in("agent-notify", f"echo >>{counter}")
    for name in ("PreToolUse", "PostToolUse", "PostToolBatch", "PostModelRequest"):
        installed.fire(BASH | {"hook_event_name": name, "status": "completed"})
    assert len(counter.read_text()) == starts
