"""open(1), lsregister and launchctl(1)."""

import contextlib
import os
import plistlib
import signal
from pathlib import Path

import codesign
from macos_state import info_of

NO_SUCH_PROCESS, INPUT_OUTPUT_ERROR, NO_SUCH_DOMAIN = 3, 5, 112


def open_(mac, arguments):
    """It returns once the app has started, and knows nothing of how that ends."""
    at = arguments.index("--args") if "--args" in arguments else len(arguments)
    own, passed_on = arguments[:at], arguments[at + 1 :]
    if "-b" in own:
        app = own[own.index("-b") + 1]
        if app not in mac.read()["windows"]:
            return 1
        with mac.editing() as state:
            state["documents"] += own[own.index("-b") + 2 :]
    else:
        bundle = Path(own[-1])
        if not codesign.is_valid(bundle):
            return 1
        info = info_of(bundle)
        app = info["CFBundleIdentifier"]
        with mac.editing() as state:
            state["opened"].append(app)
        mac.launch(bundle / "Contents/MacOS" / info["CFBundleExecutable"], *passed_on, OPENED="1")
    if "-g" not in own:
        mac.bring_to_front(app)
    return 0


def lsregister(mac, arguments):
    flag, bundle = arguments
    if not Path(bundle, "Contents/Info.plist").exists():
        return 1
    with mac.editing() as state:
        others = [each for each in state["registered"] if each != bundle]
        state["registered"] = others if flag == "-u" else [*others, bundle]
    return 0


def launchctl(mac, arguments):
    verb, target, *files = arguments
    domain = f"gui/{os.getuid()}"
    if not f"{target}/".startswith(f"{domain}/"):
        return NO_SUCH_DOMAIN
    with mac.editing() as state:
        if verb == "bootstrap":
            return _bootstrap(mac, state["jobs"], Path(*files))
        label = target.removeprefix(f"{domain}/")
        if verb != "bootout" or label not in state["jobs"]:
            return NO_SUCH_PROCESS
        if pid := state["jobs"].pop(label):
            _stop(mac, pid)
    return 0


def _bootstrap(mac, jobs, file):
    """launchd refuses a file that others may write to, and a job that is loaded already."""
    job = plistlib.loads(file.read_bytes())
    if file.stat().st_mode & 0o022 or job["Label"] in jobs:
        return INPUT_OUTPUT_ERROR
    jobs[job["Label"]] = job.get("RunAtLoad") and mac.launch(*job["ProgramArguments"]).pid
    return 0


def _stop(mac, pid):
    """The job may have ended, and its id have passed to a process of some other Mac's."""
    with contextlib.suppress(OSError):
        home = f"HOME={mac.read()['session']['HOME']}".encode()
        if home in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
            os.kill(pid, signal.SIGTERM)
