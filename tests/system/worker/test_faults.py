"""Whatever breaks, nothing is told twice, and nothing is lost without a receipt that says so."""

import json
import os
import random
import sqlite3
import stat
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from agent_notify import agents
from agent_notify.spool import records
from agent_notify.store.history import MIGRATIONS, History
from tests.rig.barrier import settle
from tests.rig.copies import Copy
from tests.rig.desktop import Desktop
from tests.rig.home import kill_and_wait
from tests.rig.programs import need
from tests.rig.stored import receipts
from tests.rig.waiting import eventually


@pytest.fixture(autouse=True)
def no_hold(home):
    home.settings("[hold]\nblocked = 0\nfinished = 0\n")


def event(name, kind="approval"):
    return {"session": name, "kind": kind, "request_id": name, "cwd": f"/work/{name}"}


def told(desktop):
    return Counter(banner.body for banner in desktop.shown)


def test_two_hundred_hooks_at_once_on_an_empty_state_folder(home, desktop):
    home.settings('[hold]\nblocked = 0\n[desktop]\nkinds = ["approval"]')
    hooks = []
    gate = os.pipe()  # Each waits to read from it, and closing it lets all of them go.
    for number in range(200):
        payload = json.dumps(event(f"s{number}", "approval" if number < 20 else "plan"))
        script = 'read _; echo "$0" | agent-notify hook'
        hooks.append(home.spawn("sh", "-c", script, payload, stdin=gate[0]))
    for end in gate:
        os.close(end)
    assert {hook.wait() for hook in hooks} == {0}
    eventually(lambda: len(receipts(home)) == 200, explain=lambda: len(receipts(home)))
    desktop.wait_for(20)
    assert told(desktop) == {f"s{number}": 1 for number in range(20)}
    eventually(lambda: len(home.workers()) == 1)


def test_events_that_race_the_idle_exit(home):
    home.env["AGENT_NOTIFY_LINGER"] = "0.05"
    rng = random.Random(1)
    for number in range(12):
        home.hook("", event(f"s{number}", "finished"))
        eventually(lambda: len(receipts(home)) > number)  # noqa: B023
        time.sleep(rng.uniform(0, 0.1))
    eventually(lambda: not home.workers())
    assert [each.reason for each in receipts(home).values()] == ["no_desktop"] * 12


def test_a_worker_killed_at_random(home, desktop):
    rng, names = random.Random(2), []
    for turn in range(6):
        home.hook("", event("ping", "working"))
        eventually(records.Spool(home.state).wake)
        names += [f"s{turn}-{number}" for number in range(5)]
        for name in names[-5:]:
            fields = agents.named("").reduce(event(name)) | {"at": time.time()}
            records.Spool(home.state).put({"event": fields, "origin": {}, "installed": False})
        workers = eventually(home.workers)
        records.Spool(home.state).wake()
        time.sleep(rng.uniform(0, 0.06))
        kill_and_wait(workers)
        home.kill_workers()
    home.hook("", event("ping", "working"))
    eventually(lambda: sum(each.due is None for each in receipts(home).values()) == len(names))
    for name, receipt in receipts(home).items():
        assert (receipt.status, told(desktop)[name]) in {
            ("submitted", 1),
            ("unknown", 0),
            ("unknown", 1),
        }
    # Nothing kills this last worker, so it has no excuse for a doubt.
    home.hook("", event("last"))
    settle(home)
    assert (receipts(home)["last"].status, told(desktop)["last"]) == ("submitted", 1)
    assert told(desktop).keys() & set(names)


def test_a_worker_killed_as_it_starts_is_replaced_at_once(home, desktop):
    home.hook("", event("a", "working"))
    home.kill_workers()
    home.hook("", event("b"))
    assert [banner.body for banner in desktop.wait_for(1)] == ["b"]


def test_the_next_worker_withdraws_what_a_killed_one_showed(home, desktop):
    home.hook("", event("a"))
    eventually(lambda: [each.status for each in receipts(home).values()] == ["submitted"])
    home.kill_workers()
    home.hook("", event("a"))
    home.hook("", event("a", "working"))
    eventually(lambda: not desktop.showing)
    assert told(desktop) == {"a": 1}


def test_a_worker_stopped_and_continued(home, desktop):
    home.hook("", event("a"))
    desktop.wait_for(1)
    (worker,) = home.workers()
    worker.suspend()
    for name in "bc":
        assert home.hook("", event(name)).returncode == 0
    home.hook("", event("c", "working"))
    worker.resume()
    eventually(lambda: len(receipts(home)) == 3 and len(desktop.shown) == 2)
    assert (told(desktop), home.workers()) == ({"a": 1, "b": 1}, [worker])


def test_an_upgrade_while_a_banner_shows(home, desktop):
    program = home.executable.resolve()
    copy = Copy(home)
    python, code = copy.python, copy.package

    def hook(payload):
        home.call(python, "-m", "agent_notify", "hook", input=json.dumps(payload))

    hook(event("a"))
    desktop.wait_for(1)
    (before,) = home.workers()
    (code / "__init__.py").write_text('__version__ = "0.0.1"')
    eventually(lambda: (now := home.workers()) and before not in now)
    # A newer release in another place takes over too.
    home.call(program, "hook", input=json.dumps(event("b")))
    desktop.wait_for(2)
    eventually(lambda: not home.running(str(python)) and len(home.workers()) == 1)
    hook(event("a", "working"))
    eventually(lambda: [banner.body for banner in desktop.showing] == ["b"])
    assert told(desktop) == {"a": 1, "b": 1}


@pytest.mark.parametrize(
    ("break_it", "mend_it", "reason"),
    [
        (["freeze_daemon"], ["resume_daemon"], "unresponsive"),
        (["freeze_bus"], ["resume_bus"], "unresponsive"),
        (["stop_daemon"], ["start_daemon"], "no_daemon"),
        (["stop_bus", "close"], ["start_bus", "start_daemon"], "no_bus"),
    ],
)
def test_a_wait_is_told_once_the_desktop_is_back(home, desktop, break_it, mend_it, reason):
    home.hook("", event("a"))
    eventually(lambda: [each.status for each in receipts(home).values()] == ["submitted"])
    desktop.wait_for(1)
    for step in break_it:
        getattr(desktop, step)()
    home.hook("", event("b"))
    eventually(lambda: [each.reason for each in receipts(home).values()] == ["accepted", reason])
    for step in mend_it:
        getattr(desktop, step)()
    eventually(lambda: receipts(home)["b"].status == "submitted")
    times = 1 if reason == "unresponsive" else 2  # Otherwise the first banner went with its daemon.
    desktop.wait_for(times + 1)
    assert told(desktop) == {"a": times, "b": 1}


def test_two_desktops_on_one_home(home, desktop, display):
    with closing(Desktop(home, display, name="other")) as other:
        home.hook("", event("a"))
        home.hook("", event("b"), env={"DBUS_SESSION_BUS_ADDRESS": other.address})
        desktop.wait_for(1), other.wait_for(1)
        # An MCP server that was given no bus still reaches its session's desktop.
        script = "import sys; from agent_notify.spool.client import send; "
        script += "send(sys.argv[1], {'title': 'Hi'}, {'agent': 'Agent', 'session': 'b'})"
        home.kill_workers()
        home.call(sys.executable, "-c", script, home.state, env={"DBUS_SESSION_BUS_ADDRESS": None})
        assert (told(desktop), told(other)) == ({"a": 1}, {"b": 1, "Agent · b": 1})
    assert home.run("status", "--count").stdout == "2\n"


def test_a_session_that_moves_between_desktops_keeps_one_banner(home, desktop, display):
    with closing(Desktop(home, display, name="other")) as other:
        for here, there in [(desktop, other), (other, desktop), (desktop, other)]:
            finished = {"session": "a", "kind": "finished"}
            home.hook("", finished, env={"DBUS_SESSION_BUS_ADDRESS": here.address})
            eventually(lambda: (len(here.showing), there.showing) == (1, []))  # noqa: B023


def test_a_full_disk_refuses_sends_and_alerts_resume_with_space(home, desktop):
    need("unshare")
    script = """
        mount -t tmpfs -o size=2m tmpfs "$1" || exit
        echo '{"kind": "working"}' | agent-notify hook; agent-notify send Before
        cat /dev/zero >"$1/filler"
        echo '{"kind": "plan"}' | agent-notify hook; echo "hook $?"
        agent-notify send During; rm "$1/filler"; agent-notify send After
    """
    home.state.mkdir(parents=True)
    done = home.call(
        "unshare",
        "--map-current-user",
        "--keep-caps",
        "--mount",
        "sh",
        "-c",
        script,
        "-",
        home.state,
    )
    if not done.stdout:
        pytest.skip(f"no mount namespace here: {done.stderr}")
    assert "hook 0" in done.stdout and "no alert." in done.stdout
    assert "No space left" in done.stdout
    assert [banner.title for banner in desktop.shown] == ["Before", "After"]


@pytest.mark.parametrize("junk", [b"", b"\xff\x00{", b"[]", b'{"event": {"type": "x", "at": 1}}'])
def test_a_corrupt_spool_file_stops_nothing(home, desktop, junk):
    queue = records.Spool(home.state)
    queue.prepare()
    Path(queue.records, "0.json").write_bytes(junk)
    home.hook("", event("a"))
    assert len(desktop.wait_for(1)) == 1
    assert "damaged file" in home.run("log").stdout and queue.pending() == []


@pytest.mark.parametrize("start", [0, 4096], ids=["header", "pages"])
def test_a_corrupt_database_is_set_aside_and_alerts_go_on(home, desktop, start):
    History(home.state).db.close()
    path = home.state / "history.db"
    damaged = path.read_bytes()[:start].ljust(path.stat().st_size, b"\xa5")
    path.write_bytes(damaged)
    home.hook("", event("a"))
    assert len(desktop.wait_for(1)) == 1
    assert damaged in [aside.read_bytes() for aside in home.state.glob("history.db.corrupt-*")]
    assert "set aside" in home.run("doctor").stdout


def test_a_database_from_a_newer_release_is_refused_and_untouched(home, desktop):
    path = home.state / "history.db"
    History(home.state).db.close()
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    before = path.read_bytes()
    assert home.hook("", event("a")).returncode == 0
    for command in (["status"], ["log"], ["doctor"], ["send", "Hi"]):
        done = home.run(*command)
        assert done.returncode == 1 and "newer agent-notify" in done.stdout + done.stderr
    assert (path.read_bytes(), desktop.shown) == (before, [])


def test_nothing_is_readable_by_other_users(home, desktop):
    script = """umask 0; echo '{"kind": "plan"}' | agent-notify hook; agent-notify send Hi"""
    home.call("sh", "-c", script)
    modes = {
        path: stat.S_IMODE(path.stat().st_mode) for path in [home.state, *home.state.rglob("*")]
    }
    assert len(modes) > 6 and {path for path, mode in modes.items() if mode & 0o077} == set()


def test_the_worker_leaves_when_its_folder_is_purged(home, desktop):
    home.hook("", event("a"))
    desktop.wait_for(1)
    assert home.run("remove", "--purge").returncode == 0
    eventually(lambda: not home.workers())
    assert not home.state.exists() and desktop.showing == []


def test_remove_takes_down_the_banners_of_that_agent_alone(home, desktop):
    home.stand_in("claude", "exit 1")
    home.run("setup", "--agent", "claude")
    home.hook("claude", {"hook_event_name": "PermissionRequest", "session_id": "s"})
    home.hook("", event("a"))
    desktop.wait_for(2)
    home.run("remove", "--agent", "claude")
    eventually(lambda: [banner.body for banner in desktop.showing] == ["a"])
