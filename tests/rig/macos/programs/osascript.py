"""osascript(1), with the scripting dictionaries of Terminal, iTerm2 and Ghostty 1.3."""

import getopt
import os
import sys
from pathlib import Path

from applescript import NO_SUCH_OBJECT, Script, ScriptError
from macos_state import info_of

SCRIPT_EDITOR = "com.apple.ScriptEditor2"
TERMINAL, ITERM, GHOSTTY = "com.apple.Terminal", "com.googlecode.iterm2", "com.mitchellh.ghostty"
NOT_UNDERSTOOD, NOT_PERMITTED = -1708, -1743
_VERBS = {TERMINAL: ["activate"], ITERM: ["activate", "select"], GHOSTTY: ["activate", "focus"]}


def main(mac, arguments):
    options, arguments = getopt.getopt(arguments, "e:")
    mac.start_cocoa()
    try:
        result = Script("\n".join(text for _, text in options), System(mac)).run(arguments)
    except ScriptError as error:
        print(f"execution error: {error}", file=sys.stderr)
        return 1
    if result is not None:
        print(str(result).lower() if isinstance(result, bool) else result)
    return 0


class System:
    def __init__(self, mac):
        self._mac = mac

    def notify(self, body, title):
        """It neither asks for the permission, nor says that it lacks it."""
        self._mac.post(SCRIPT_EDITOR, title, body)

    def application(self, id):
        if id not in self._mac.read()["windows"]:
            raise ScriptError(NO_SUCH_OBJECT, f"Can't get application id {id}.")
        self._require_automation(id)
        windows = [_window(id, each) for each in self._mac.read()["windows"][id]]
        app = {"id": id, "windows": windows}
        if windows:
            app["current window" if id == ITERM else "front window"] = windows[0]
        if id == GHOSTTY:
            app["terminals"] = [tab["focused terminal"] for w in windows for tab in w["tabs"]]
        return app

    def assign(self, app, window, name, value):
        if (app["id"], name) == (TERMINAL, "selected tab"):
            self._show(app, window["window"], value["tab"], is_raised=False)
        elif (name, value) == ("index", 1):
            self._show(app, window["window"], None, is_raised=True)
        else:
            raise ScriptError(NO_SUCH_OBJECT, f"Can't set {name}.")

    def command(self, app, verb, target):
        if verb not in _VERBS[app["id"]]:
            raise ScriptError(NOT_UNDERSTOOD, f"It doesn't understand {verb}.")
        if target:
            is_raised = verb == "focus" or "tab" not in target
            self._show(app, target["window"], target.get("tab"), is_raised)
        if verb != "select":
            self._mac.bring_to_front(app["id"])

    def _show(self, app, number, tab, is_raised):
        with self._mac.editing() as state:
            windows = state["windows"][app["id"]]
            [window] = [each for each in windows if each["number"] == number]
            window["selected"] = tab or window["selected"]
            windows.sort(key=lambda each: not (is_raised and each is window))

    def _require_automation(self, target):
        """An app may script itself. One that does not say why it scripts others is not asked."""
        sender = _responsible_app()
        if not sender or sender["CFBundleIdentifier"] == target:
            return
        pair = f"{sender['CFBundleIdentifier']} {target}"
        with self._mac.editing() as state:
            if "NSAppleEventsUsageDescription" in sender and pair not in state["automation"]:
                state["prompts"].append(f"automation {pair}")
                state["automation"][pair] = state["answer"]
        if state["automation"].get(pair) != "allowed":
            raise ScriptError(NOT_PERMITTED, "Not authorized to send Apple events.")


def _responsible_app():
    """An orphan has none here. On a Mac it counts as the terminal that it came from."""
    pid = os.getppid()
    while pid > 1:
        for word in Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:3]:
            if ".app/Contents/MacOS/" in word:
                return info_of(Path(word).parents[2])
        pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
    return None


def _window(app, window):
    found = {"window": window["number"]}
    if not window["tabs"]:  # Terminal lists such windows, and fails to get their tabs.
        return found
    tabs = {tab["tty"]: _tab(app, found | {"tab": tab["tty"]}, tab) for tab in window["tabs"]}
    selected = "current tab" if app == ITERM else "selected tab"
    return found | {"tabs": list(tabs.values()), selected: tabs[window["selected"]]}


def _tab(app, place, tab):
    if app == GHOSTTY:
        return place | {"focused terminal": place | {"working directory": tab["folder"]}}
    session = place | {"tty": tab["tty"]}
    return (
        session if app == TERMINAL else place | {"sessions": [session], "current session": session}
    )
