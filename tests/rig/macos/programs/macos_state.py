"""What the stand-ins and the test share: one Notification Center, its permissions, and the apps."""

import contextlib
import json
import os
import plistlib
import subprocess
import time
from pathlib import Path

FRESH = {
    "banners": [],
    "permissions": {},  # By an app's id: "allowed", "denied" or "asking".
    "styles": {},
    "automation": {},  # By "SENDER TARGET": "allowed" or "denied".
    "answer": "allowed",  # What the user says to a prompt. With "asking" it stays up.
    "prompts": [],
    "registered": [],
    "opened": [],
    "documents": [],  # The files and folders that `open` has handed to an app.
    "windows": {},  # By an app's id, the front one first.
    "jobs": {},
    "delay": 0.1,  # The seconds that a Cocoa program takes to start.
    "has_center": True,
    "proxy": {"servers": {}, "exceptions": []},
}


class State:
    def __init__(self, disk):
        self.disk = Path(disk)
        self._file = self.disk / "state.json"

    def read(self):
        return json.loads(self._file.read_bytes())

    def write(self, state):
        self.put(self._file.name, json.dumps(state))

    def put(self, name, text):
        draft = self.disk / f"{name}.{os.getpid()}"
        draft.write_text(text)
        draft.replace(self.disk / name)

    @contextlib.contextmanager
    def editing(self):
        import fcntl  # Windows lacks it, and loads this file with the rest of the rig.

        with open(self.disk / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield (state := self.read())
            self.write(state)

    def start_cocoa(self):
        time.sleep(self.read()["delay"])

    def bring_to_front(self, app):
        self.put("front", f"{app}\n")

    def launch(self, *command, **variables):
        """Starts a program as launchd does: in the graphical session, with none of our streams."""
        null = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        env = self.read()["session"] | variables
        return subprocess.Popen(command, env=env, cwd="/", start_new_session=True, **null)

    def ask_permission(self, app):
        """The app's permission for banners, once the user has answered a prompt that is due."""
        with self.editing() as state:
            if app not in state["permissions"]:
                state["prompts"].append(f"notifications {app}")
                state["permissions"][app] = state["answer"]
        while (permission := self.read()["permissions"][app]) == "asking":
            time.sleep(0.1)
        return permission

    def post(self, app, title, body, **more):
        """A banner of an app without the permission is never seen."""
        with self.editing() as state:
            is_allowed = state["permissions"].get(app) == "allowed"
            is_seen = is_allowed and state["styles"].get(app) != "none"
            banner = {"id": len(state["banners"]) + 1, "app": app, "title": title, "body": body}
            state["banners"].append(banner | {"is_seen": is_seen, "is_removed": False} | more)

    def remove(self, app, group):
        """An app can take away only its own."""
        with self.editing() as state:
            for banner in state["banners"]:
                if banner["app"] == app and group in ("ALL", banner.get("group")):
                    banner["is_removed"] = True


def info_of(bundle):
    return plistlib.loads(Path(bundle, "Contents/Info.plist").read_bytes())
