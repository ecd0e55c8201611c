"""terminal-notifier 2.0.0 and 3, after the AppDelegate.m of each. Buttons are left out."""

import os
import subprocess
import sys
import time
from pathlib import Path

import codesign
from macos_state import info_of

USAGE, BAD_VALUE, NOT_AUTHORISED, NO_SERVICE, FAILED = 1, 2, 3, 4, 5
WATCHDOG = 10
_STATUS = {"allowed": "authorized", "denied": "denied"}


def main(mac, arguments):
    bundle = Path(sys.argv[0]).resolve().parents[2]
    info = info_of(bundle)
    app, release = info["CFBundleIdentifier"], info["CFBundleShortVersionString"]
    mac.start_cocoa()
    if clicked := os.environ.pop("CLICKED_BANNER", None):
        return _obey_click(mac, int(clicked))
    if "-version" in arguments:
        print(f"{info['CFBundleExecutable']} {release}.")
        return 0
    run = _version_2 if release.startswith("2.") else _version_3
    return run(mac, bundle, app, arguments)


def _version_2(mac, bundle, app, arguments):
    """It takes a flag that it does not know for nothing, and hears of no refusal."""
    if not mac.read()["has_center"]:
        return 1
    options = _defaults(arguments)
    if "message" not in options and not sys.stdin.isatty():
        options["message"] = sys.stdin.read()
    if "remove" in options:
        mac.remove(app, options["remove"])
        if not options.get("message"):
            return 0
    if "message" not in options:
        return USAGE
    _post(mac, bundle, app, options)
    return 0


def _version_3(mac, bundle, app, arguments):
    if not mac.read()["has_center"]:
        time.sleep(WATCHDOG)
        return NO_SERVICE
    if "-diagnose" in arguments:
        return _diagnose(mac.read(), app)
    options = _defaults(arguments)
    if "-message" in arguments and "message" not in options:
        return BAD_VALUE
    if not {"message", "remove"} & options.keys() and not sys.stdin.isatty():
        options["message"] = sys.stdin.read().rstrip("\r\n")
    if "remove" in options:
        mac.remove(app, options["remove"])
    if not options.get("message"):
        return 0 if "remove" in options else USAGE
    # macOS asks only about a signed bundle that Launch Services has started.
    is_known = app in mac.read()["permissions"] or app in mac.read()["opened"]
    if not (is_known and codesign.is_valid(bundle)) or mac.ask_permission(app) != "allowed":
        return NOT_AUTHORISED
    _post(mac, bundle, app, options)
    return 0


def _defaults(arguments):
    """NSUserDefaults loses a value that looks like a flag or a property list."""
    pairs = zip(arguments, arguments[1:], strict=False)  # noqa: RUF007
    return {
        flag[1:]: value.removeprefix("\\")
        for flag, value in pairs
        if flag.startswith("-") and not value.startswith(tuple("-[({<\"'"))
    }


def _diagnose(state, app):
    permission = state["permissions"].get(app)
    print(f"  bundle id           {app}\n  NotificationCenter  running\n")
    print(f"  authorization       {_STATUS.get(permission, 'not requested yet')}")
    style = state["styles"].get(app, "banners") if permission == "allowed" else "none"
    print(f"  alert style         {style}")
    return 0 if permission == "allowed" else NOT_AUTHORISED


def _post(mac, bundle, app, options):
    if group := options.get("group"):
        mac.remove(app, group)
    more = {"group": group, "command": options.get("execute"), "bundle": str(bundle)}
    more["is_a_greeting"] = "OPENED" in os.environ
    mac.post(app, options.get("title", "Terminal"), options["message"], **more)


def _obey_click(mac, id):
    with mac.editing() as state:
        banner = state["banners"][id - 1]
        banner["is_removed"] = True
    if banner["command"] and subprocess.run(["/bin/sh", "-c", banner["command"]]).returncode:
        return FAILED
    return 0
