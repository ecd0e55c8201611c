"""Real Zed, with a window for each of two projects."""

import contextlib
import json
import time

import pytest

from agent_notify.system import processes
from tests.desktops.test_xfce import Xfce
from tests.rig.banners import wire
from tests.rig.hooks import states, status
from tests.rig.opencode import OpenCode
from tests.rig.programs import CACHE

ZED = CACHE / "desktops/zed"
OFFLINE = {
    "telemetry": {"diagnostics": False, "metrics": False},
    "auto_update": False,
    "auto_install_extensions": {"html": False},
    "session": {"trust_all_worktrees": True},
}
NEW_THREAD = ["agent::NewExternalAgentThread", {"agent": {"custom": {"name": "ours"}}}]


class Zed(Xfce):
    def open_projects(self, *agent):
        """`agent` is the command for its panel."""
        home = self.home
        servers = (
            {"ours": {"type": "custom", "command": agent[0], "args": agent[1:]}} if agent else {}
        )
        home.write(".config/zed/settings.json", json.dumps(OFFLINE | {"agent_servers": servers}))
        keys = {"f7": NEW_THREAD, "f9": "agent::AllowOnce"}
        home.write(".config/zed/keymap.json", json.dumps([{"bindings": keys}]))
        home.write(".bash_profile", f"export PATH={home.env['PATH']}\n")
        home.write("blog/post.txt", "")
        [driver] = ZED.glob("share/vulkan/icd.d/lvp*.json")
        env = {"VK_DRIVER_FILES": driver, "ZED_ALLOW_EMULATED_GPU": 1, "SHELL": "/bin/bash"}
        for folder in (home.path / "blog", home.project):
            self.start(ZED / "bin/zed", folder, **env)
            self.wait_for_window(folder.name)

    def active(self):
        return self.home.call("xdotool", "getactivewindow", "getwindowname").stdout.strip()

    def wait_for_window(self, title):
        self.until(lambda: self.active().startswith(title))

    def activate(self, title):
        self.xdotool("search", "--name", f"^{title}", "windowactivate", "--sync")

    def submit(self, text):
        self.xdotool("type", text)
        time.sleep(1)
        self.press_enter()

    def has_started(self, name):
        return any(processes.name(each).startswith(name) for each in self.home.processes())

    def click_the_banner(self):
        time.sleep(1)
        self.screenshot("banner")
        self.click_at(940, 100)


@pytest.fixture
def zed(home):
    with contextlib.closing(Zed(home)) as zed:
        yield zed


def test_a_click_reaches_the_window_of_its_terminal(home, zed, claude, model):
    banners = wire(claude, zed)
    zed.open_projects()
    time.sleep(2)
    zed.xdotool("key", "ctrl+grave")
    zed.until(lambda: any(map(processes.tty, home.processes())))
    time.sleep(1)
    zed.submit("claude --permission-mode manual")
    zed.until(lambda: states(home) == ["idle"])
    time.sleep(2)
    zed.submit(model.script(claude.shell("touch file")))
    banners.expect("approval")
    assert status(home)[0]["where"].startswith("Zed pts/")

    zed.activate("blog")
    zed.click_the_banner()
    zed.wait_for_window("shop")
    zed.screenshot("after")

    # Its shell outlives the window.
    zed.xdotool("key", "alt+F4")
    zed.wait_for_window("blog")
    done = home.run("focus", "shop")
    assert done.returncode == 1 and "has closed" in done.stdout, done


def test_a_click_reaches_the_window_of_its_panel(home, zed, model):
    banners = wire(opencode := OpenCode(home, model, 1), zed)
    zed.open_projects(str(home.bin / "opencode"), "acp")
    prompt = model.script(opencode.shell("touch file"))
    time.sleep(2)
    zed.xdotool("key", "F7")
    zed.until(lambda: zed.has_started("opencode"))
    # A prompt that is typed while the agent starts is lost.
    zed.until(lambda: zed.submit(prompt) or time.sleep(8) or model.asked(prompt))
    banners.expect("approval")
    assert status(home)[0]["where"] == "Zed"

    zed.activate("blog")
    zed.click_the_banner()
    zed.wait_for_window("shop")
    zed.screenshot("after")
    zed.xdotool("key", "F9")
    banners.expect("finished")
