"""Several sessions at once, worked through as a person would."""

import json
import time

from tests.live.test_focus import hook, two_terminals
from tests.rig import eventually
from tests.rig.banners import wire
from tests.rig.desktop import LEFT
from tests.rig.ntfy import Ntfy
from tests.rig.terminal import Terminal
from tests.terminals.stage import X11, Tmux


def status(home):
    return json.loads(home.run("status", "--json").stdout)


def count(home):
    return int(home.run("status", "--count").stdout)


def git(home, folder, *args):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    assert home.call("git", *identity, "-C", folder, *args).returncode == 0


def test_six_real_sessions_end_with_a_count_of_0_and_a_silent_phone(
    home, claude, codex, model, desktop
):
    x11, tmux, ntfy = X11(home, desktop.display), Tmux(home), Ntfy(home)
    home.env |= x11.env
    shop = home.project
    git(home, shop, "commit", "--allow-empty", "-m", "First")
    git(home, shop, "worktree", "add", "-b", "fix-cart", home.path / "snuggly-octopus")
    for name in ("blog", "wiki"):
        git(home, home.path, "init", "-b", "main", name)
    (shop / "packages/web").mkdir(parents=True)
    folders = [
        shop,
        shop / "packages/web",
        *(home.path / n for n in ("snuggly-octopus", "blog", "wiki")),
    ]
    onboarded = json.loads((home.path / ".claude.json").read_text())
    onboarded["projects"] = {str(each): {"hasTrustDialogAccepted": True} for each in folders}
    home.write(".claude.json", json.dumps(onboarded))
    wire(codex, desktop, "--phone", f"http://{ntfy.host}/topic")
    home.run("config", "set", "webhook.phone.after", "1h")

    panes = [codex.open()]
    for home.project in folders:
        panes.append(claude.open())
    x11.open("agents", *tmux.command, "attach", "-t", panes[0].pane)
    x11.open("editor")
    for number, pane in enumerate(panes, 1):
        x11.xdotool("key", "shift")
        pane.submit(model.script())
        desktop.wait_for(number)
    names = [
        "shop · main",
        "shop · main",
        "shop · main #2",
        "shop · fix-cart",
        "blog · main",
        "wiki · main",
    ]
    assert [banner.body.rpartition(" · ")[0] for banner in desktop.shown] == names
    assert [row["name"] for row in status(home)] == names and count(home) == 6
    assert [row["where"].split()[-1] for row in status(home)] == [pane.pane for pane in panes]

    for pane, name in zip(panes[:4], names, strict=False):
        x11.xdotool("key", "shift")
        assert name in home.run("focus").stdout
        assert (x11.active(), tmux.shown()) == ("agents", [pane.pane])
    assert count(home) == 2

    for pane in panes[4:]:
        x11.activate("editor")
        eventually(lambda: x11.xdotool("key", "shift") or not desktop.showing)
        before = len(desktop.shown)
        pane.submit(model.script())
        desktop.wait_for(before + 1)
        desktop.click()
        eventually(lambda: (x11.active(), tmux.shown()) == ("agents", [pane.pane]))  # noqa: B023
    eventually(lambda: count(home) == 0 and desktop.showing == [])
    assert [(row["state"], row["seen"]) for row in status(home)] == [("finished", True)] * 6

    # Nothing is left that the phone could still be sent, however long the user stays away.
    lines = [
        line for entry in json.loads(home.run("log", "--json").stdout) for line in entry["channels"]
    ]
    assert {line["status"] for line in lines if line["channel"] == "webhook.phone"} == {
        "suppressed"
    }
    assert ntfy.cached("topic") == []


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
        eventually(lambda: [banner.body for banner in desktop.showing] == bodies)  # noqa: B023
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
    assert f" {panes['blog']}" in pick.screen

    pick.press("j", "r")
    pick.wait_for("What is its name?")
    pick.press("[b]red", "Enter")
    eventually(lambda: "[b]red" in [row["name"] for row in status(home)])
    eventually(lambda: "What is" not in pick.screen and "[b]red" in pick.screen)
    pick.press("s")
    pick.wait_for("Snooze it")
    pick.press("Enter")
    pick.wait_for("All alerts of [b]red are snoozed")
    pick.press("d")
    pick.wait_for("1 of 3 waiting")
    assert [banner.body for banner in desktop.showing] == ["shop"]

    pick.press("Enter")  # The cursor is now on the session whose terminal is not known.
    pick.wait_for("Its terminal is not known")
    pick.press("Up", "Enter")
    pick.wait_for("left 0")
    assert tmux.shown() == [panes["shop"]]
