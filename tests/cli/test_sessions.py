"""`status`, `log`, `snooze`, `focus` and `doctor`, as a person uses them."""

import json
import subprocess

import pytest
import typer

from agent_notify import __version__
from agent_notify.cli.app import app
from tests.rig.waiting import eventually

pytestmark = pytest.mark.slow


def report(home, *args):
    return json.loads(home.run(*args, "--json").stdout)


def open_sessions(home, **kinds):
    for name, kind in kinds.items():
        home.hook(
            "", {"agent": "aider", "session": f"id-{name}", "kind": kind, "cwd": f"/w/{name}"}
        )
    eventually(lambda: {row["project"] for row in report(home, "status")} >= kinds.keys())


def test_status_puts_the_longest_blocked_first(home):
    assert home.run("status", "--count").stdout == "0\n"
    open_sessions(home, busy="working", done="finished", old="question", new="approval")
    assert [row["project"] for row in report(home, "status")] == ["old", "new", "done", "busy"]
    assert home.run("status", "--count").stdout == "3\n"
    assert home.run("status").stdout.splitlines()[1].split()[::2] == ["question", "aider", "id-old"]


def test_watch_and_follow_print_each_change(home):
    pipe = {"stdout": subprocess.PIPE, "text": True}
    watch = home.spawn(home.executable, "status", "--watch", "--count", **pipe)
    assert watch.stdout.readline() == "0\n"
    open_sessions(home, shop="plan")
    assert watch.stdout.readline() == "1\n"
    follow = home.spawn(home.executable, "log", "--follow", "--json", **pipe)
    assert json.loads(follow.stdout.readline())["kind"] == "plan"
    home.run("send", "Later")
    assert any(json.loads(line)["title"] == "Later" for line in follow.stdout)


def test_log_explains_a_snooze_and_a_broken_setting(home, desktop):
    home.settings('[hold]\nfinished = 0\nblocked = "soon"')
    open_sessions(home, shop="working", blog="working")
    assert home.run("snooze", "1h", "--session", "shop").returncode == 0
    open_sessions(home, shop="finished", blog="finished")
    assert [banner.body[:4] for banner in desktop.wait_for(1)] == ["blog"]
    log = home.run("log").stdout
    assert "snooze off" in log and "line 3" in log
    assert home.run("snooze", "30m").returncode == 0
    assert report(home, "send", "Hi")["reason"] == "snoozed"
    assert report(home, "send", "Hi", "--category", "attention")["status"] == "submitted"
    home.run("snooze", "off")
    assert report(home, "send", "Hi")["status"] == "submitted"


def test_errors_name_the_cause(home):
    open_sessions(home, shop="working", blog="working")
    for args, cause in [
        (["focus", "aider"], "id-blog"),
        (["focus", "nobody"], "No session is called 'nobody'"),
        (["focus", "shop"], "not known"),
        (["snooze", "soon"], "soon"),
        (["click", "--state", home.state, "agent-notify:$(x)"], "not in the history"),
    ]:
        done = home.run(*args)
        assert done.returncode == 1 and cause in done.stdout + done.stderr, done
        assert "Traceback" not in done.stderr


def test_doctor_names_a_broken_link_and_its_fix(home, desktop):
    home.hook("claude", {"hook_event_name": "SessionStart", "session_id": "s"})
    assert home.run("doctor", "--send").returncode == 0 and len(desktop.shown) == 1
    assert "last event" in home.run("doctor").stdout
    desktop.stop_daemon()
    home.settings("[desktop]\ndetial = 1")
    done = home.run("doctor", "--json")
    broken = [check for check in json.loads(done.stdout)["checks"] if check["status"] == "broken"]
    assert done.returncode == 1
    assert {check["subject"] for check in broken if check["fix"]} == {"settings", "desktop"}


def test_every_command_has_help_with_an_example(home):
    def lacking(command):
        found = [] if command.hidden or "Example:" in command.help else [command.name]
        return found + [
            name for sub in getattr(command, "commands", {}).values() for name in lacking(sub)
        ]

    assert lacking(typer.main.get_command(app)) == []
    assert "Example:" in home.run("hook", "--help").stdout
    assert home.run("--version").stdout == f"agent-notify {__version__}\n"


def test_doctor_covers_a_destination_that_only_one_agent_has(home):
    home.settings('[agents.codex.webhook.team]\nurl = "http://127.0.0.1:9/hook"')
    broken = [check for check in report(home, "doctor")["checks"] if check["status"] == "broken"]
    assert [(c["subject"], c["name"]) for c in broken] == [("webhook.team for Codex", "consent")]
