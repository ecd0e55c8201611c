"""A program in a pane of the home's own tmux server."""

import time

from tests.rig.programs import need
from tests.rig.waiting import eventually


class Terminal:
    def __init__(self, home, *argv, env=None, pause=0):
        """`pause` is for an agent that takes an Enter soon after a paste for a new line."""
        self._home, self._pause = home, pause
        self.socket = home.root / "tmux.socket"
        variables = [f"-e{name}={value}" for name, value in (home.env | (env or {})).items()]
        where = ["-d", "-x", "140", "-y", "50", "-c", home.project, *variables]
        # tmux hands a single word to a shell, and runs several as they are.
        made = self.tmux("new-session", *where, "-P", "-F#{pane_id} #{pane_pid}", "env", *argv)
        self.pane, self.pid = made.split()[0], int(made.split()[1])

    def tmux(self, *args):
        done = self._home.call(need("tmux"), "-u", "-f", "/dev/null", "-S", self.socket, *args)
        assert done.returncode == 0, done.stderr
        return done.stdout

    @property
    def screen(self):
        return self.tmux("capture-pane", "-p", "-J", "-t", self.pane)

    def wait_for(self, text):
        eventually(lambda: text in self.screen, explain=lambda: f"No {text!r} in:\n{self.screen}")

    def press(self, *keys):
        self.tmux("send-keys", "-t", self.pane, *keys)

    def confirm(self, dialog):
        """Takes a dialog's first choice. Agents ignore a key that comes as the dialog opens."""
        self.wait_for(dialog)

        def taken():
            self.press("Enter")
            time.sleep(0.5)
            return dialog not in self.screen

        eventually(taken, explain=lambda: self.screen)

    def submit(self, text):
        """Pasted, because agents take an Enter that follows fast typing for part of a paste."""
        before = self.screen.count(text)
        self.tmux("set-buffer", "--", text, ";", "paste-buffer", "-p", "-d", "-t", self.pane)
        eventually(lambda: self.screen.count(text) > before, explain=lambda: self.screen)
        time.sleep(self._pause)
        self.press("Enter")
