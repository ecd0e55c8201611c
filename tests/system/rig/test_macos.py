"""The simulated Mac has the traps that the product must avoid."""

import json

from tests.rig.macos.apps import App
from tests.rig.macos.desktop import NOTIFIER

PROCESSES = """
import json, os, psutil, sys
sleeper = psutil.Process(int(sys.argv[1]))
def started():
    return [sleeper._proc.create_time(monotonic=each) for each in (True, False)]
before = started()
with open(sys.argv[2], "w") as correction:
    correction.write("7")
print(json.dumps({
    "platform": sys.platform,
    "has_proc": os.path.exists("/proc/self/stat"),
    "eldest": psutil.Process().parents()[-1].name(),
    "variables": [bool(each.environ()) for each in (psutil.Process(), sleeper)],
    "moved": [round(new - old) for new, old in zip(started(), before)],
}))
"""
FORKS = """
import socket, subprocess
print(subprocess.call(["true"]))
socket.getaddrinfo("127.0.0.1", 9)
print(subprocess.call(["true"]), subprocess.call(["/bin/true"], close_fds=False))
"""


def test_its_processes_are_those_of_macos(home, mac):
    arguments = [str(home.spawn("sleep", "600").pid), home.disk / "clock-correction"]
    done = home.call(home.python, "-E", "-P", "-c", PROCESSES, *arguments)
    assert json.loads(done.stdout) == {
        "platform": "darwin",
        "has_proc": False,
        "eldest": "kernel_task",
        "variables": [True, False],
        "moved": [0, 7],
    }


def test_a_fork_after_the_network_crashes_and_posix_spawn_does_not(home, mac):
    assert home.call(home.python, "-c", FORKS).stdout.split() == ["0", "-11", "0"]
    (home.disk / "crashes").unlink()  # Any other test that leaves such a report fails.


def test_asking_for_the_tabs_of_a_window_that_has_none_is_an_error(home, mac):
    App(mac)
    script = 'tell application id "com.apple.Terminal"\nreturn tabs of front window\nend tell'
    assert "(-1728)" in home.call("osascript", "-e", script).stderr


def test_osascript_succeeds_and_shows_nothing_while_it_is_not_allowed(home, mac):
    done = home.call("osascript", "-e", 'display notification "b" with title "a"')
    assert (done.returncode, len(mac["banners"]), mac.shown) == (0, 1, [])


def test_terminal_notifier_2_posts_on_a_flag_that_it_does_not_know(home, mac):
    mac.brew("2.0.0")
    mac.permit(NOTIFIER)
    home.call("terminal-notifier", "-diagnose")
    assert [(banner.title, banner.body) for banner in mac.shown] == [("Terminal", "")]
