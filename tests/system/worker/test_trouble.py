"""An alert stays true while the daemon, the network, the disk and the history fail around it."""

import json
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.rig import eventually, need
from tests.rig.barrier import settle
from tests.rig.copies import Copy
from tests.rig.gateway import FAIL, SWALLOW, Gateway
from tests.rig.hangs import hang
from tests.rig.hooks import log
from tests.rig.ntfy import Ntfy
from tests.rig.relay import tell
from tests.rig.stored import history_of, receipts, wait_for_receipts
from tests.rig.trouble import full_disk


@pytest.fixture
def phone(home):
    """A phone on a real server, which the worker reaches through `phone.gateway`."""
    ntfy = Ntfy(home)
    phone = ntfy.subscribe("mine")
    with Gateway(ntfy.host) as phone.gateway:
        url = f"ntfy://{phone.gateway.host}/mine"
        home.settings(f'[webhook.phone]\nurl = "{url}"\nafter = 0\ndetail = "project"\n')
        home.run("setup", "--desktop", "--webhook")
        yield phone


def bodies(banners):
    return sorted(banner.body for banner in banners)


def withdrawals(home):
    return {each["channel"]: each["reason"] for each in log(home)[-1]["withdrawals"]}


@pytest.mark.parametrize("restart", ["restart_daemon", "restart_bus"])
def test_an_open_request_is_shown_again_after_a_restart_and_nothing_else_is(home, desktop, restart):
    tell(home, "closed", "approval")
    wait_for_receipts(home, 1)
    home.call(need("dunstctl"), "close")
    for project, kind in (("open", "approval"), ("done", "finished"), ("answered", "question")):
        tell(home, project, kind)
    desktop.wait_for(4)
    tell(home, "answered", "working")
    settle(home)
    getattr(desktop, restart)()
    desktop.wait_for(5)
    settle(home)
    assert bodies(desktop.showing) == ["open"] and len(desktop.shown) == 5
    tell(home, "open", "working")
    eventually(lambda: not desktop.showing)


def test_a_new_worker_shows_again_only_what_has_gone(home, desktop):
    tell(home, "shop", "approval")
    eventually(lambda: desktop.shown and receipts(home)["shop"].status == "submitted")
    home.kill_workers()
    home.run("send", "First")
    settle(home)
    assert len(desktop.shown) == 2
    home.kill_workers()
    desktop.restart_daemon()
    home.run("send", "Second")
    eventually(lambda: bodies(desktop.showing) == ["", "shop"])


def test_an_answer_during_an_outage_clears_the_phone_afterwards_and_log_says_so(home, phone):
    tell(home, "shop", "approval")
    eventually(lambda: phone.showing == ["shop"])
    settle(home)
    phone.gateway.go_down()
    tell(home, "shop", "working")
    eventually(lambda: withdrawals(home) == {"webhook.phone": "unreachable"})
    assert "not withdrawn from webhook.phone: No connection." in home.run("log").stdout
    home.kill_workers()
    phone.gateway.go_up()
    eventually(lambda: withdrawals(home) == {"webhook.phone": "withdrawn"})
    eventually(lambda: phone.showing == [])


@pytest.mark.parametrize(("trouble", "arrivals"), [(FAIL, 1), (SWALLOW, 2)])
def test_an_open_request_in_doubt_is_sent_again_in_its_own_place(home, phone, trouble, arrivals):
    phone.gateway.script.append(trouble)
    tell(home, "shop", "approval")
    eventually(lambda: log(home) and log(home)[0]["channels"][1]["status"] == "submitted")
    assert [each["event"] for each in phone.wait_for(arrivals)] == ["message"] * arrivals
    assert phone.showing == ["shop"]


def test_a_finish_in_doubt_is_not_sent_again(home, phone):
    phone.gateway.script.append(FAIL)
    tell(home, "shop", "failed")
    eventually(lambda: log(home) and log(home)[0]["channels"][1]["status"] == "unknown")
    with history_of(home) as history:
        assert history.deliveries(history.latest_notices(1)[0].token)[1].due is None


def test_a_disk_that_fills_in_mid_send_neither_doubles_nor_strands_the_alert(home, phone):
    home.run("send", "The worker is up")
    phone.wait_for(1)
    phone.gateway.holding.acquire()
    tell(home, "shop", "approval")
    eventually(lambda: len(phone.gateway.heads) == 2)
    with full_disk(home):
        phone.gateway.holding.release()
        phone.wait_for(2)
        time.sleep(2.5)  # The worker tries to write in this time, and cannot even log that.
    eventually(lambda: log(home)[-1]["channels"][1]["status"] == "submitted")
    assert len(phone.events) == 2
    tell(home, "shop", "working")
    eventually(lambda: "shop" not in phone.showing)


def test_doctor_names_a_full_disk(home):
    script = """
        mount -t tmpfs -o size=1m tmpfs "$1" && agent-notify send Hello
        cat /dev/zero >"$1/filler"
        agent-notify doctor --json >checks
    """
    home.state.mkdir(parents=True)
    apart = [need("unshare"), "--map-current-user", "--keep-caps", "--mount"]
    home.call(*apart, "sh", "-c", script, "sh", home.state)
    checks = json.loads((home.path / "checks").read_text())["checks"]
    [broken] = [
        each for each in checks if each["status"] == "broken" and each["subject"] == "worker"
    ]
    assert "No space left on device" in broken["detail"] and "Make room" in broken["fix"]


def test_the_banner_of_a_session_whose_row_is_set_aside_is_withdrawn(home, desktop):
    for project in ("damaged", "whole"):
        tell(home, project, "approval")
    desktop.wait_for(2)
    settle(home)
    home.kill_workers()
    with history_of(home) as history:
        history.db.execute("UPDATE sessions SET data = '{' WHERE key = 'aider:damaged'")
    home.run("send", "A worker starts")
    eventually(lambda: "damaged" not in bodies(desktop.showing))
    assert "whole" in bodies(desktop.showing)


def test_alerts_go_with_a_history_that_is_deleted(home, desktop, phone):
    tell(home, "shop", "approval")
    eventually(lambda: desktop.showing and phone.showing)
    settle(home)
    for path in home.state.glob("history.db*"):
        path.unlink()
    eventually(lambda: not desktop.showing and not phone.showing)


def test_a_status_file_that_hangs_holds_no_lock_and_loses_no_finish(home, desktop):
    home.run("send", "The worker is up")
    hang(home, f".claude/sessions/{os.getpid()}.json", "{}")
    asking = {"hook_event_name": "PermissionRequest", "session_id": "hung", "tool_name": "Bash"}
    home.hook("claude", asking, env={"CLAUDE_PID": os.getpid()})
    home.run("run", "--", "true")
    with closing(sqlite3.connect(home.state / "history.db", timeout=0)) as other:
        # The record stays in the spool for as long as the worker waits for that file.
        tries = []
        while list(home.state.glob("desks/*/spool/*.json")):
            tries.append(_can_write(other))
            time.sleep(0.01)
    assert tries.count(False) <= len(tries) / 2
    titles = {banner.title for banner in desktop.wait_for(3)}
    assert {"🔐 Claude Code needs approval", "✅ true finished"} < titles


def _can_write(connection):
    try:
        connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError:
        return False
    connection.rollback()
    return True


def test_quiet_hours_follow_a_change_of_time_zone(home, desktop):
    hour = time.gmtime().tm_hour
    home.settings(f'quiet.hours = "{(hour + 11) % 24}:00-{(hour + 14) % 24}:00"')
    zones = Path("/usr/share/zoneinfo")
    script = f"""
        mount -t tmpfs tmpfs /etc && cp {zones}/UTC /etc/localtime
        agent-notify send Before --json
        rm /etc/localtime && cp {zones}/Etc/GMT-12 /etc/localtime
        agent-notify send After --json
    """
    apart = [need("unshare"), "--map-current-user", "--keep-caps", "--mount"]
    done = home.call(*apart, "sh", "-c", script)
    reasons = [json.loads(line)["reason"] for line in done.stdout.splitlines()]
    assert reasons == ["accepted", "quiet_hours"], done.stderr


def test_a_fault_in_a_probe_leaves_a_line_and_the_alert_still_comes(home, desktop):
    line = "def in_front(terminal: Terminal, typed_since: float | None = None) -> bool:"
    Copy(home).change_line("terminals/navigation.py", line, f"{line}\n    len(None)")
    tell(home, "shop", "approval")
    desktop.wait_for(1)
    [faults] = home.state.glob("desks/*/worker.log")
    assert "in_front failed TypeError" in faults.read_text()
    assert "TypeError" in home.run("doctor").stdout


def test_listen_has_help(home):
    done = home.run("listen", "--help")
    assert done.returncode == 0 and "paired machines" in done.stdout
