"""`status`, `log`, `snooze`, `focus` and `doctor`, as a person uses them."""

import json
import re
import subprocess
import time

import typer

from agent_notify import __version__
from agent_notify.cli.app import build
from tests.rig.waiting import eventually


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


def test_a_request_is_told_as_soon_as_the_snooze_is_switched_off(home, desktop):
    soon = time.localtime(time.time() + 3 * 3600)
    until = report(home, "snooze", time.strftime("%H:%M", soon), "--all")["until"]
    assert time.localtime(until)[:5] == soon[:5]
    assert report(home, "snooze") == [{"until": until, "all": True, "session": None}]
    open_sessions(home, shop="approval")
    eventually(lambda: "snoozed" in home.run("log").stdout)
    assert "All alerts are snoozed until" in home.run("status").stdout and desktop.shown == []
    home.run("snooze", "off")
    assert len(desktop.wait_for(1)) == 1 and home.run("snooze").stdout == "Nothing is snoozed.\n"


def test_dismiss_takes_the_finishes_and_with_all_the_alerts_of_requests(home, desktop):
    open_sessions(home, shop="approval", blog="failed", wiki="finished")
    desktop.wait_for(3)
    assert report(home, "dismiss", "blog") == {"dismissed": ["id-blog"]}
    assert report(home, "dismiss") == {"dismissed": ["id-wiki"]}
    eventually(lambda: [banner.body for banner in desktop.showing] == ["shop"])
    assert "still needs your answer" in home.run("dismiss", "--all").stdout
    eventually(lambda: desktop.showing == [])
    states = [(row["state"], row["waiting"], row["seen"]) for row in report(home, "status")]
    assert states == [("approval", True, False), ("failed", False, True), ("finished", False, True)]


def test_a_name_is_shown_as_text(home, desktop):
    open_sessions(home, shop="working")
    assert report(home, "rename", "shop", "<b>[red]\x1b[2J\n&")["name"] == "<b>[red][2J &"
    open_sessions(home, shop="plan")
    assert desktop.wait_for(1)[0].body == "&lt;b&gt;[red][2J &amp;"
    assert all("<b>[red][2J &" in home.run(command).stdout for command in ("status", "log"))


def test_log_and_doctor_speak_plainly(home, desktop):
    home.settings('webhook.team.url = "http://127.0.0.1:9"')
    home.run("setup", "--desktop", "--webhook")
    home.hook("", {"agent": "aider", "kind": "plan", "cwd": str(home.project)})
    expected = "aider has a plan to review · shop · main\n    shown on the desktop.\n"
    expected += "    waiting to be sent to webhook.team.\n"
    eventually(lambda: home.run("log").stdout.endswith(expected))
    assert "Install paplay" in home.run("config", "set", "desktop.sound", "true").stdout
    lines = home.run("doctor").stdout.splitlines()
    assert lines[0] == "BROKEN  desktop: No sound player is installed."
    assert lines[-1].startswith("Broken: desktop.")
    assert len(lines) < 14 and "dunst" in home.run("doctor", "--all").stdout


def test_errors_name_the_cause(home):
    open_sessions(home, shop="working", blog="working")
    for args, cause in [
        (["focus", "aider"], "id-blog"),
        (["focus", "nobody"], "No session is called 'nobody'"),
        (["focus", "shop"], "not known"),
        (["focus", "nobody"], "working"),
        (["rename", "shop", "x" * 65], "at most 64"),
        (["pick"], "needs a terminal"),
        (["snooze", "25:00"], "such as 14:30"),
        (["snooze", "soon"], "soon"),
        (["click", "--state", home.state, "agent-notify:$(x)"], "not in the history"),
    ]:
        done = home.run(*args)
        assert done.returncode == 1 and cause in done.stdout + done.stderr, done
        assert "Traceback" not in done.stderr


def test_a_wrong_guess_at_a_command_is_shown_the_way(home):
    assert "agent-notify answer approve" in home.run("approve").stderr
    assert 'send TITLE "$(COMMAND)"' in home.run("send", input="The build is done\n").stdout


def test_doctor_names_a_broken_link_and_its_fix(home, desktop):
    home.hook("claude", {"hook_event_name": "SessionStart", "session_id": "s"})
    assert home.run("doctor", "--send").returncode == 0 and len(desktop.shown) == 1
    assert "last event" in home.run("doctor", "--all").stdout
    desktop.stop_daemon()
    home.settings("[desktop]\ndetial = 1")
    done = home.run("doctor", "--json")
    broken = [check for check in json.loads(done.stdout)["checks"] if check["status"] == "broken"]
    assert done.returncode == 1
    assert {check["subject"] for check in broken if check["fix"]} == {"settings", "desktop"}


def test_help_lists_every_command_whole_and_the_everyday_ones_first(home):
    listing = home.run("--help").stdout.partition("Every day:")[2]
    names = re.findall(r"^  (\w+) ", listing, re.MULTILINE)
    commands = typer.main.get_command(build()).commands
    assert sorted(names) == sorted(name for name in commands if not commands[name].hidden)
    assert names[:3] == ["status", "focus", "pick"]
    groups = [home.run(name, "--help").stdout for name in ("config", "relay", "device", "inbox")]
    for each in (listing, *(text.partition("Commands:")[2] for text in groups)):
        assert each and "..." not in each


def test_every_command_has_help_with_an_example(home):
    def lacking(command):
        found = [] if command.hidden or "Example:" in command.help else [command.name]
        return found + [
            name for sub in getattr(command, "commands", {}).values() for name in lacking(sub)
        ]

    assert lacking(typer.main.get_command(build())) == []
    assert "Example:" in home.run("hook", "--help").stdout
    assert home.run("--version").stdout == f"agent-notify {__version__}\n"


def test_doctor_covers_a_destination_that_only_one_agent_has(home):
    home.settings('[agents.codex.webhook.team]\nurl = "http://127.0.0.1:9/hook"')
    broken = [check for check in report(home, "doctor")["checks"] if check["status"] == "broken"]
    assert [(c["subject"], c["name"]) for c in broken] == [("webhook.team for Codex", "consent")]
