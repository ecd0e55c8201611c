"""Terminal apps on the simulated Mac. Their tabs are real ptys with a shell on each."""

import json
import os
import subprocess
import weakref

from tests.rig.stage import Pty

_APPS = {
    "Terminal": ("com.apple.Terminal", {"TERM_PROGRAM": "Apple_Terminal"}),
    "iTerm2": ("com.googlecode.iterm2", {"TERM_PROGRAM": "iTerm.app", "LC_TERMINAL": "iTerm2"}),
    "ghostty": ("com.mitchellh.ghostty", {"TERM_PROGRAM": "ghostty", "TERM": "xterm-ghostty"}),
    "Code": ("com.microsoft.VSCode", {"TERM_PROGRAM": "vscode"}),
    "Cursor": ("com.todesktop.230313mzl4w4u92", {"TERM_PROGRAM": "vscode"}),
    "zed": ("dev.zed.Zed", {"TERM_PROGRAM": "zed"}),
}


class App:
    def __init__(self, mac, name="Terminal"):
        self.mac, (self.id, variables) = mac, _APPS[name]
        self._variables = {"TERM": "xterm-256color", "__CFBundleIdentifier": self.id} | variables
        path = mac.home.disk / f"Applications/{name}.app"
        program = mac.bundle(path, name, "terminal_app.main", CFBundleIdentifier=self.id)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = mac.home.spawn(program, text=True, start_new_session=True, **pipes)
        with mac.system.editing() as state:
            state["windows"][self.id] = []
        self.new_window()

    def new_window(self):
        """It is in front of the app's others, and has no tab yet."""
        with self.mac.system.editing() as state:
            windows = state["windows"][self.id]
            windows.insert(0, {"number": len(windows), "tabs": [], "selected": None})

    def new_tab(self, folder=None):
        """It opens in the front window, and the user looks at it."""
        tab, home = Tab(self.mac.home), self.mac.home
        folder = str(folder or home.path)
        order = [tab.name, folder, home.env | self._variables]
        print(json.dumps(order), file=self._process.stdin, flush=True)
        tab.pid = int(self._process.stdout.readline())
        tab.type("echo $((6 * 7))")
        tab.wait_for(b"42")
        with self.mac.system.editing() as state:
            state["windows"][self.id][0]["tabs"].append({"tty": tab.name, "folder": folder})
        self.look_at(tab)
        return tab

    def look_at(self, tab):
        with self.mac.system.editing() as state:
            windows = state["windows"][self.id]
            windows.sort(key=lambda window: all(t["tty"] != tab.name for t in window["tabs"]))
            windows[0]["selected"] = tab.name
        self.mac.system.bring_to_front(self.id)

    def leave(self):
        self.mac.system.bring_to_front("com.apple.Safari")

    def shows(self, tab):
        return self.mac.front == self.id and self.mac["windows"][self.id][0]["selected"] == tab.name


class Tab(Pty):
    """A pty whose shell the app starts."""

    def __init__(self, home):
        self.far_end, self.near_end = os.openpty()
        os.set_blocking(self.far_end, False)
        self.name, self._output = os.ttyname(self.near_end), b""
        home.ptys = [*getattr(home, "ptys", []), self]
        for end in (self.far_end, self.near_end):
            weakref.finalize(self, os.close, end)
