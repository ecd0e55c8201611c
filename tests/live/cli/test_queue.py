"""Several real agents at once, worked through as a person would."""

import json

from tests.rig import eventually
from tests.rig.banners import wire
from tests.rig.ntfy import Ntfy
from tests.rig.stage import X11, Tmux
from tests.system.cli.test_queue import count, status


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
