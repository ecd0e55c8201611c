"""An account on the simulated Mac, whose `agent-notify` runs in a Python that sees macOS."""

import os
import sys
import sysconfig
import time
from pathlib import Path

from tests.rig.home import Home
from tests.rig.programs import AGENT_NOTIFY, REPO, need
from tests.rig.sweeper import MARKER

HERE = Path(__file__).parent
# The stand-ins run with no package around them, and import each other by their bare names.
sys.path.append(str(HERE / "programs"))

from macos_state import FRESH, State  # noqa: E402

_IN_THE_SESSION = ("sh", "env", "cat", "git")


class MacHome(Home):
    """`disk` holds what is outside the account. It has no desktop until a `Mac` is made for it."""

    def __init__(self, name="home"):
        super().__init__(name)
        self.disk = self.root / "macos"
        for folder in ("bin", "usr/bin", "opt/homebrew/bin"):
            (self.disk / folder).mkdir(parents=True)
        self._one_folder(self.path / "Library/Application Support")
        del self.env["XDG_RUNTIME_DIR"]
        ours, _, rest = self.env["PATH"].partition(":")
        self.env["PATH"] = f"{ours}:{self.disk}/opt/homebrew/bin:{self.disk}/usr/bin:{rest}"
        self.system = State(self.disk)
        self.system.write(FRESH | {"session": self._graphical_session()})
        self.system.put("booted", str(time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)))
        self.system.put("clock-correction", "0")
        self.python = self._make_python()
        launcher = AGENT_NOTIFY.read_text().partition("from agent_notify")
        script = f"#!{self.python}\nimport sys\n{''.join(launcher[1:])}"
        program = self.write(self.python.with_name("agent-notify"), script)
        program.chmod(0o755)
        self.executable.unlink()
        self.executable.symlink_to(program)

    def adopt(self, site):
        """Makes the Python that has these site-packages one of this Mac's."""
        line = f"import darwin; darwin.start({str(self.disk)!r})"
        self.write(site / "macos.pth", f"{HERE / 'python'}\n{line}\n")

    def crashes(self):
        reports = self.disk / "crashes"
        return reports.read_text().splitlines() if reports.exists() else []

    def close(self):
        crashes = self.crashes()
        super().close()
        assert not crashes, crashes

    def _graphical_session(self):
        """The variables that launchd gives an app. Its PATH has only what comes with macOS."""
        for name in _IN_THE_SESSION:
            (self.disk / "bin" / name).symlink_to(need(name))
        kept = {name: self.env[name] for name in (MARKER, "HOME", "TMPDIR")}
        return kept | {"PATH": f"{self.disk}/usr/bin:{self.disk}/bin"}

    def _make_python(self):
        real, venv = Path(os.path.realpath(sys.executable)), self.disk / "venv"
        self.write(venv / "pyvenv.cfg", f"home = {real.parent}\n")
        (venv / "bin").mkdir()
        (venv / "bin/python").symlink_to(real)
        site = Path(sysconfig.get_path("purelib", vars={"base": venv}))
        self.write(site / "libraries.pth", f"{sysconfig.get_path('purelib')}\n{REPO}\n")
        self.adopt(site)
        return venv / "bin/python"
