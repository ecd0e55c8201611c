"""Another copy of the program, installed in a home: an earlier release, or one with an addition."""

import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import agent_notify
from tests.rig.macos.home import MacHome
from tests.rig.programs import REPO, need

RELEASED = "9e93f76"  # Release 0.1.0.
WITH_THE_RELAY = "2b20c73"  # Release 0.2.0. Its relay topics have no prefix.


def unpack(commit, folder, *paths):
    """Writes the files of an earlier commit into the folder."""
    git = [need("git"), "-c", "safe.directory=*", "-C", REPO]
    archive = subprocess.run([*git, "archive", commit, *paths], capture_output=True)
    if archive.returncode:
        said = archive.stderr.decode()
        pytest.fail(f"This clone lacks the commit {commit}. Run `git fetch --unshallow`.\n{said}")
    subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)


class Copy:
    """It starts as today's code. The home's `agent-notify` runs it."""

    def __init__(self, home):
        self.home, self.python = home, home.root / "venv/bin/python"
        home.call(sys.executable, "-m", "venv", "--without-pip", home.root / "venv")
        site = next(home.root.glob("venv/lib/python*/site-packages"))
        (site / "libraries.pth").write_text(str(Path(psutil.__file__).parents[1]))
        if isinstance(home, MacHome):
            home.adopt(site)
        self.package = site / "agent_notify"
        self.upgrade()
        script = "import sys\nfrom agent_notify.__main__ import main\nsys.exit(main())\n"
        home.stand_in("agent-notify", f"#!{self.python}\n{script}")

    def upgrade(self):
        shutil.rmtree(self.package, ignore_errors=True)
        shutil.copytree(Path(agent_notify.__file__).parent, self.package)

    def check_out(self, commit):
        self.commit = commit
        shutil.rmtree(self.package)
        unpack(commit, self.package.parent, "agent_notify")

    def add(self, path, text):
        self.home.write(self.package / path, text)

    def change_line(self, path, old, new):
        text = (self.package / path).read_text()
        assert text.count(old) == 1
        self.add(path, text.replace(old, new))
