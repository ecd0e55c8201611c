"""What the tests do on any real desktop: run sessions in terminals, and see who gets a key."""

import json
import os
import shlex
import subprocess

from tests.rig import eventually, need
from tests.rig.desktop import NAME, Desktop
from tests.rig.programs import CACHE

SCREENSHOTS = CACHE / "desktops/screenshots"
# It runs the commands that come through one file, and keeps what is typed in another.
_SESSION = """#!/bin/sh
tail -f "$0.commands" | sh &
echo "This is the session ${0##*/}."
exec cat >"$0.keys"
"""


class Session:
    """A program for a terminal to run."""

    def __init__(self, home, name):
        self.name, self.program = name, home.stand_in(f"session-{name}", _SESSION)
        self._commands = home.write(f"{self.program}.commands", "")
        self._keys = self.program.with_suffix(".keys")

    def wait(self):
        eventually(self._keys.exists, explain=lambda: f"{self.name} did not start.")
        return self

    def run(self, command):
        with self._commands.open("a") as commands:
            print(command, file=commands)

    def report(self, kind):
        event = {"agent": "aider", "session": self.name, "kind": kind, "cwd": f"/work/{self.name}"}
        self.run(f"echo {shlex.quote(json.dumps(event))} | agent-notify hook")

    @property
    def typed(self):
        return len(self._keys.read_bytes()) if self._keys.exists() else 0


def claude_then(home, prompt, command):
    """A program that prompts Claude Code, and runs the command once there is a file named go."""
    later = f"(until test -e {home.path}/go; do sleep 0.1; done; {command}) >/dev/null 2>&1 &"
    claude = f"claude --permission-mode manual {prompt}"
    return home.stand_in("work", f"{later}\ncd {home.project}\n{claude}")


class Screen(Desktop):
    """A subclass starts its desktop in `start_daemon`, and can press Enter and take a picture."""

    def __init__(self, home, display, variables):
        self.sessions = []
        home.env |= variables | {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={home.root}/bus.socket"}
        home.env["XDG_DATA_DIRS"] = "/usr/share"
        self._log = home.root / "desktop.log"
        super().__init__(home, display)

    def start(self, *argv, **env):
        with self._log.open("a") as log:
            return self.home.spawn(*argv, env=env, stdout=log, stderr=subprocess.STDOUT)

    def until(self, predicate):
        def story():
            self.screenshot("failure")
            return f"{self._log.read_text()[-3000:]}\n{self.shown}\n{self.home.run('log').stdout}"

        return eventually(predicate, explain=story)

    def has_name(self, name=NAME):
        bus = ["-d", "org.freedesktop.DBus", "-o", "/", "-m", "org.freedesktop.DBus.NameHasOwner"]
        return "true" in self.home.call(need("gdbus"), "call", "--session", *bus, name).stdout

    def session(self, name):
        self.sessions.append(Session(self.home, name))
        return self.sessions[-1]

    def open(self, name, *command):
        """Starts a terminal whose command line ends with the session, and which takes the keys."""
        session = self.session(name)
        self.start(*command, session.program)
        self.wait_for_keyboard(session.wait())
        return session

    def keyboard(self):
        """Presses Enter, and returns the session that read it."""
        before = {session: session.typed for session in self.sessions}
        self.press_enter()
        try:
            return eventually(lambda: next((s for s in before if s.typed > before[s]), None), 2)
        except AssertionError:
            return None

    def wait_for_keyboard(self, session):
        self.until(lambda: self.keyboard() is session)

    def reasons(self):
        """Why the desktop's alerts went or did not, oldest first."""
        lines = json.loads(self.home.run("log", "--json").stdout)
        return [each["reason"] for line in lines for each in line["channels"]]

    def screenshot(self, name):
        test = os.environ["PYTEST_CURRENT_TEST"].split("::")[1].split()[0].removeprefix("test_")
        self.take_picture(SCREENSHOTS / f"{type(self).__name__.lower()}-{test[:60]}-{name}.png")


class OnXvfb(Screen):
    def xdotool(self, *args):
        done = self.home.call(need("xdotool"), *map(str, args), env=self.env)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def press_enter(self):
        self.xdotool("key", "Return")

    def click_at(self, x, y):
        self.xdotool("mousemove", x, y, "sleep", 0.5, "click", 1)

    def take_picture(self, path):
        self.home.call(need("import"), "-window", "root", path, env=self.env)
