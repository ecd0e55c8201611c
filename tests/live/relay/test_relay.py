"""Sessions at the far end of a real sshd, reported through a real ntfy server."""

import shlex

from tests.rig import eventually
from tests.rig.claude import Claude
from tests.rig.hooks import log
from tests.rig.ssh import Sshd
from tests.rig.stage import X11, Tmux


def latest(home):
    entry = log(home)[-1]
    return entry["kind"], entry["reason"]


def test_claude_code_behind_ssh_is_told_reached_and_withdrawn(home, desktop, model, relay):
    claude = Claude(box := relay.account(), model)
    sshd, x11, tmux = Sshd(box), X11(home, desktop.display), Tmux(box)
    joined = home.call(*sshd.command(), "agent-notify relay join", input=relay.invite())
    assert joined.returncode == 0, joined.stderr
    assert box.run("setup").returncode == 0
    terminal = claude.open()
    tmux("new-window")
    attach = shlex.join(map(str, [*tmux.command, "attach"]))
    x11.open("far", "sh", "-c", shlex.join(map(str, [*sshd.command("-t"), attach])) + "; :")
    eventually(tmux.shown)
    x11.open("other")

    terminal.submit(model.script(claude.shell("touch approved")))
    [banner] = desktop.wait_for(1)
    assert (banner.title, banner.body) == ("🔐 Claude Code needs approval", "box: shop · main")
    assert terminal.pane in home.run("status").stdout
    desktop.click()
    eventually(lambda: x11.active() == "far" and tmux.shown() == [terminal.pane])
    terminal.wait_for("Do you want to proceed?")
    eventually(lambda: x11.xdotool("key", "Return") or (box.project / "approved").exists())

    # Its pane is now in front, so the finish is quiet, and so is a request until the pane is left.
    eventually(lambda: latest(home) == ("finished", "focused"))
    terminal.submit(model.script(claude.shell("touch again")))
    eventually(lambda: latest(home) == ("approval", "focused"))
    tmux("next-window")
    assert desktop.wait_for(2)[1].title == banner.title
    terminal.confirm("Do you want to proceed?")
    eventually(lambda: desktop.shown[1].id in desktop.closed)
