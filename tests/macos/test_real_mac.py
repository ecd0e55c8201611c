"""For a real Mac with a desktop, such as GitHub's runner. These post a banner on its screen."""

import contextlib
import os
import plistlib
import pwd
import sqlite3
from pathlib import Path

import pytest

from agent_notify.channels.desktop.macos import osascript
from agent_notify.terminals.tabs import applescript
from tests.rig import REPO, eventually
from tests.rig.hooks import log

# It belongs to the real account, whatever HOME says.
CENTER = Path(
    pwd.getpwuid(os.getuid()).pw_dir, "Library/Group Containers/group.com.apple.usernoted/db2/db"
)
SCRIPTS = {"banner": osascript.SCRIPT} | {
    f"{app.host}-{job}": applescript.script(id, getattr(app, job))
    for id, app in applescript.APPS.items()
    for job in ("selecting", "asking")
}


def posted():
    """The title and body of each banner that Notification Center has filed."""
    with contextlib.closing(sqlite3.connect(f"{CENTER.as_uri()}?mode=ro", uri=True)) as center:
        requests = [
            plistlib.loads(data)["req"] for [data] in center.execute("SELECT data FROM record")
        ]
    return [(request.get("titl"), request.get("body")) for request in requests]


@pytest.mark.parametrize("name", SCRIPTS)
def test_our_applescript_compiles(home, name):
    done = home.call("osacompile", "-o", home.path / "compiled.scpt", "-e", SCRIPTS[name])
    assert done.returncode == 0, done.stderr


def test_after_the_readmes_install_a_finish_reaches_notification_center(home, claude, model):
    """It takes the route of osascript, since nobody is there to allow our own app's banners."""
    (home.bin / "osascript").symlink_to("/usr/bin/osascript")
    home.executable.unlink()
    home.executable = home.path / ".local/bin/agent-notify"
    done = home.call("sh", "installers/install.sh", "--desktop", cwd=REPO, timeout=500)
    assert done.returncode == 0, done.stdout + done.stderr

    finish = ("✅ Claude Code finished", "shop · main")
    before = posted().count(finish)
    assert claude.run(model.script()).returncode == 0
    eventually(lambda: posted().count(finish) > before, explain=lambda: (posted(), log(home)))

    report = home.run("doctor", "--report")
    assert "finished on desktop: submitted" in report.stdout, report.stdout + report.stderr
    assert home.run("remove").returncode == 0
