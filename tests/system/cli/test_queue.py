"""Several sessions at once, worked through as a person would."""

import json
import re
import subprocess
import time

import pytest

from tests.rig import eventually
from tests.rig.barrier import settle
from tests.rig.desktop import LEFT
from tests.rig.hooks import status
from tests.rig.stage import X11, Pty, Tmux
from tests.rig.terminal import Terminal
from tests.system.terminals.test_focus import hook, two_terminals


def count(home):
    return int(home.run("status", "--count").stdout)


def test_a_finish_is_seen_after_two_seconds_at_its_pane(home, desktop):
    x11 = X11(home, desktop.display)
    tmux = two_terminals(home, x11)
    tmux("send-keys", "-t", "left:", hook("shop", "finished"), "Enter")
    [banner] = desktop.wait_for(1)
    time.sleep(4)
    assert count(home) == 1
    x11.activate("left")
    eventually(lambda: x11.xdotool("key", "shift") or count(home) == 0)
    eventually(lambda: desktop.showing == [])
    assert banner.timeout == -1


def test_closing_a_banner_sees_a_finish_and_leaves_a_request_open(home, desktop):
    for number, kind in enumerate(("approval", "failed"), 1):
        home.hook("", {"session": kind, "kind": kind})
        desktop.wait_for(number)
        desktop.click(LEFT)
        eventually(lambda: desktop.showing == [])
    eventually(lambda: [row["waiting"] for row in status(home)] == [True, False])


def test_a_finish_that_comes_while_the_screen_is_locked_stays(home, desktop):
    home.stand_in("loginctl", "echo LockedHint=yes")
    env = {"DISPLAY": desktop.display, "XDG_SESSION_ID": "1"}
    home.hook("", {"session": "a", "kind": "finished"}, env=env)
    assert desktop.wait_for(1)[0].timeout == 0


def test_twins_keep_their_own_banners_even_where_no_name_is_shown(home, desktop):
    for detail, bodies in (("project", ["shop", "shop #2"]), ("none", ["", "(2)"])):
        home.run("config", "set", "desktop.detail", detail)
        for session in "ab":
            home.hook("", {"session": session, "kind": "plan", "cwd": "/work/shop"})
        eventually(lambda: sorted(each.body for each in desktop.showing) == bodies)  # noqa: B023
        home.hook("", {"session": "a", "kind": "working"})
        eventually(lambda: home.call("dunstctl", "count", "displayed").stdout == "1\n")
        assert [banner.body for banner in desktop.showing] == bodies[1:]
        home.hook("", {"session": "b", "kind": "working"})


def test_focus_skips_what_it_cannot_reach_and_comes_round_to_blocked_waits(home, desktop):
    tmux = Tmux(home)
    tmux.attach(tmux.pane("new-session"))
    home.hook("", {"agent": "aider", "session": "lost", "kind": "plan", "cwd": "/work/lost"})
    for number, (name, kind) in enumerate({"a": "plan", "b": "question", "c": "failed"}.items(), 2):
        tmux("send-keys", "-t", tmux.pane("new-window"), hook(name, kind), "Enter")
        desktop.wait_for(number)
    reports = [json.loads(home.run("focus", "--json").stdout) for _ in range(5)]
    assert [report["session"] for report in reports] == ["a", "b", "c", "a", "b"]
    assert {report["skipped"][0]["session"] for report in reports} == {"lost"}
    assert home.run("focus").stdout.startswith("Skipped aider · lost: Its terminal is not known.")


def test_pick_is_worked_by_keys(home, desktop):
    tmux = Tmux(home)
    tmux.attach(tmux.pane("new-session"))
    panes = {}
    for number, (name, kind) in enumerate({"shop": "plan", "blog": "finished"}.items(), 1):
        panes[name] = tmux.pane("new-window")
        tmux("send-keys", "-t", panes[name], hook(name, kind), "Enter")
        desktop.wait_for(number)
    pick = Terminal(home, "sh", "-c", "agent-notify pick; echo left $?; read line")
    pick.tmux("resize-window", "-t", pick.pane, "-x", "80", "-y", "20")
    pick.wait_for("2 of 2 waiting")
    assert all(key in pick.screen for key in ("Go there", "Dismiss", "Snooze", "Rename", "Quit"))

    home.hook("", {"session": "w", "kind": "working", "cwd": "/work/" + "wide" * 30})
    pick.wait_for("2 of 3 waiting")
    assert "…" in pick.screen

    pick.press("j", "r")
    pick.wait_for("What is its name?")
    pick.press("[b]red", "Enter")
    eventually(lambda: "[b]red" in [row["name"] for row in status(home)])
    eventually(lambda: "What is" not in pick.screen and "[b]red" in pick.screen)
    pick.press("s")
    pick.wait_for("Snooze it")
    pick.press("Enter")
    pick.wait_for("All alerts of [b]red are snoozed")
    pick.wait_for("finished, snoozed")
    pick.press("j", "d")
    pick.wait_for("finished, seen")
    pick.wait_for("1 of 3 waiting")
    eventually(lambda: [banner.body for banner in desktop.showing] == ["shop"])

    pick.press("/", "wide", "Enter")
    pick.wait_for("(1 of 3)")
    pick.press("Enter")
    pick.wait_for("Its terminal is not known")
    pick.press("Escape")
    pick.wait_for("1 of 3 waiting")
    pick.press("?")
    pick.wait_for("Any key closes this")
    pick.press("d")
    pick.wait_for("1 of 3 waiting")
    pick.press("g", "d")
    pick.wait_for("plan, dismissed")
    pick.press("G", "1")
    pick.wait_for("left 0")
    assert tmux.shown() == [panes["shop"]]


def in_panes(home, desktop, tmux, **kinds):
    """A wait for each project, in a window of that name."""
    panes = {}
    for name, kind in kinds.items():
        panes[name] = tmux.pane("new-window", "-n", f"the {name}")
        count = len(desktop.shown)
        tmux("send-keys", "-t", panes[name], hook(name, kind), "Enter")
        desktop.wait_for(count + 1)
    return panes


def test_a_snooze_takes_banners_down_until_it_ends(home, desktop):
    for session, kind in (("a", "approval"), ("b", "finished")):
        home.hook("", {"session": session, "kind": kind, "cwd": f"/work/{session}"})
    desktop.wait_for(2)
    assert "A bare number is seconds" in home.run("snooze", "3000").stdout
    eventually(lambda: [banner.body for banner in desktop.showing] == ["a"])
    home.run("snooze", "30m", "--all")
    eventually(lambda: desktop.showing == [])
    assert count(home) == 0 and home.run("status").stdout.count(", snoozed") == 2
    assert "Nothing is waiting" in home.run("focus").stderr
    settle(home)
    assert len(desktop.shown) == 2
    home.run("snooze", "off")
    eventually(lambda: [banner.body for banner in desktop.showing] == ["a"])
    assert count(home) == 2


def test_quiet_hours_in_force_are_named(home):
    hour = time.localtime().tm_hour
    for start, is_named in ((hour - 1, True), (hour + 3, False)):
        home.settings(f'quiet.hours = "{start % 24}:00-{(start + 3) % 24}:00"')
        for command in ("status", "snooze", "doctor"):
            assert ("Quiet hours keep alerts back" in home.run(command).stdout) == is_named


def test_a_session_is_found_by_its_number_its_pane_or_its_window(home, desktop):
    tmux = Tmux(home)
    tmux.attach(tmux.pane("new-session"))
    panes = in_panes(home, desktop, tmux, shop="plan", blog="plan")
    twin = {"agent": "aider", "session": "twin", "kind": "plan", "cwd": "/work/shop"}
    home.hook("", twin)
    desktop.wait_for(3)
    for name, session in ((panes["blog"], "blog"), ("The Shop", "shop"), ("shop #2", "twin")):
        assert json.loads(home.run("focus", name, "--json").stdout)["session"] == session

    tmux("send-keys", "-t", panes["blog"], "agent-notify rename 'new post'", "Enter")
    eventually(lambda: {row["session"]: row["name"] for row in status(home)}["blog"] == "new post")
    assert "No session runs in this terminal" in home.run("rename", "other").stderr


def test_focus_from_a_terminal_attaches_to_a_detached_tmux(home, desktop):
    tmux = Tmux(home)
    tmux.pane("new-session")
    panes = in_panes(home, desktop, tmux, shop="plan")
    Pty(home, "agent-notify", "focus")
    eventually(lambda: tmux.shown() == [panes["shop"]])


def test_each_tmux_window_has_the_sign_of_its_most_urgent_wait(home, desktop):
    tmux = Tmux(home)
    tmux.pane("new-session")
    panes = in_panes(home, desktop, tmux, shop="finished", blog="failed")
    split = tmux.pane("split-window", "-t", panes["shop"])
    tmux("send-keys", "-t", split, hook("api", "approval"), "Enter")

    def signs():
        return tmux("-u", "list-windows", "-F", "<#{@agent_notify}>").split()

    eventually(lambda: signs() == ["<>", "<🔐>", "<❌>"], explain=signs)
    home.kill_workers()
    tmux("send-keys", "-t", split, hook("api", "working"), "Enter")
    eventually(lambda: signs() == ["<>", "<✅>", "<❌>"], explain=signs)
    home.run("dismiss")
    eventually(lambda: signs() == ["<>"] * 3, explain=signs)


def test_status_has_one_line_for_each_session_at_80_columns(home, desktop):
    long = "checkout-service-" * 3
    for session in ("a" * 36, "b" * 36):
        home.hook("", {"agent": "aider", "session": session, "kind": "plan", "cwd": f"/{long}"})
    desktop.wait_for(2)
    for env, is_coloured in (({}, True), ({"NO_COLOR": "1"}, False)):
        pty = Pty(home, "agent-notify", "status", COLUMNS="80", **env)
        pty.process.wait()
        lines = re.sub(r"\x1b\[[\d;]*m", "", pty.output.decode()).splitlines()
        assert len(lines) == 3 and max(map(len, lines)) <= 80
        assert long in lines[1] and f"{long} #2" in lines[2]
        assert (b"33m" in pty.output) == is_coloured


def test_no_name_can_add_markup_a_row_or_an_action_to_a_bar(home, desktop):
    def bar(form):
        return home.run("status", "--format", form).stdout

    assert (bar("short"), json.loads(bar("waybar"))["class"]) == ("\n", "none")
    evil = "<b>x | bash=evil\n---"
    home.hook("", {"agent": evil, "session": "a' ; evil", "kind": "finished"})
    for session in "bc":
        home.hook("", {"session": session, "kind": "approval"})
    desktop.wait_for(3)
    assert bar("short") == "🔐2 ✅1\n"
    waybar = json.loads(bar("waybar"))
    assert (waybar["text"], waybar["class"]) == ("🔐2 ✅1", "approval")
    assert "<" not in waybar["tooltip"] and len(waybar["tooltip"].splitlines()) == 3
    _, rule, *rows = bar("xbar").splitlines()
    assert (rule, [row.count("|") for row in rows]) == ("---", [1, 1, 1])
    action = dict(word.split("=") for word in rows[-1].partition("|")[2].split())
    done = home.call(action["bash"], action["param1"], action["param2"], "--json")
    assert json.loads(done.stdout)["session"] == "a' ; evil"


@pytest.mark.parametrize("command", ["status --watch --format short", "log --follow --json"])
def test_a_watch_exits_with_its_reader(home, command):
    watch = home.spawn("agent-notify", *command.split(), stdout=subprocess.PIPE)
    if "status" in command:
        watch.stdout.readline()
    watch.stdout.close()
    assert watch.wait() == 0
