"""Other tests trust the rig to isolate them and to see every banner."""

import os
import shutil

import psutil

from agent_notify import paths
from tests.rig import eventually, need
from tests.rig.home import Home


def test_this_process_lives_in_the_scratch_home(home):
    assert paths.state_dir() == str(home.state)
    assert paths.settings_file() == str(home.settings_file)
    assert {name for name in os.environ if not name.startswith("PYTEST_")} == set(home.env)
    assert not any(shutil.which(agent) for agent in ("claude", "codex", "opencode"))


def test_closing_a_home_ends_its_detached_processes_and_no_others(home):
    other, bystander = Home(), home.spawn(need("sleep"), "600")
    detach = "env -i HOME=$HOME sleep 600 >/dev/null 2>&1 & echo $!"
    detached = psutil.Process(int(other.call("sh", "-c", detach).stdout))
    eventually(lambda: detached.name() == "sleep")
    other.close()
    eventually(lambda: not detached.is_running() or detached.status() == psutil.STATUS_ZOMBIE)
    assert bystander.poll() is None


def test_the_desktop_sees_banners_come_and_go_across_restarts(home, desktop):
    home.call(need("notify-send"), "One", "設計")
    assert [(banner.title, banner.body) for banner in desktop.showing] == [("One", "設計")]
    desktop.click()
    eventually(lambda: not desktop.showing)
    for restart in (desktop.restart_daemon, desktop.restart_bus):
        restart()
        home.call("notify-send", restart.__name__)
        assert [banner.title for banner in desktop.showing] == [restart.__name__]
    assert len(desktop.shown) == 3


def test_a_banner_that_times_out_is_kept_and_one_that_is_closed_is_not(home, desktop):
    home.call(need("notify-send"), "Closed")
    home.call(need("dunstctl"), "close-all")
    home.call("notify-send", "--expire-time", "100", "Brief")
    eventually(lambda: not desktop.showing)
    assert [banner.title for banner in desktop.kept] == ["Brief"]
