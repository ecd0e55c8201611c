"""From a tab to its banner and back, on the simulated Mac."""

import json
import shlex

import pytest

from tests.rig import eventually
from tests.rig.hooks import log
from tests.rig.macos.apps import App
from tests.rig.macos.commands import hook_line, succeed
from tests.rig.macos.desktop import OURS
from tests.rig.ssh import Sshd


@pytest.fixture
def set_up(home, mac):
    mac.brew()
    succeed(home, "setup")


def automation_prompts(mac):
    return [prompt for prompt in mac["prompts"] if prompt.startswith("automation")]


def reasons(home):
    return [entry["reason"] for entry in log(home)]


@pytest.mark.parametrize("name", ["Terminal", "iTerm2", "ghostty"])
def test_after_one_click_a_tab_in_front_is_quiet_and_seen_by_looking(home, mac, set_up, name):
    app, awkward = App(mac, name), home.path / '" & (do shell script "x") & "'
    awkward.mkdir()
    first, second = app.new_tab(awkward), app.new_tab()

    # Until then the app is not scripted, since macOS would put a prompt before the alert.
    app.look_at(first)
    first.type(hook_line("approval"))
    mac.wait_for(1)
    assert automation_prompts(mac) == []
    app.look_at(second)
    app.leave()
    assert mac.click() == 0 and app.shows(first)
    assert automation_prompts(mac) == [f"automation {OURS} {app.id}"]

    first.type(hook_line("finished"))
    eventually(lambda: reasons(home)[1:] == ["focused"], explain=lambda: log(home))
    second.type(hook_line("finished", "blog"))
    assert mac.wait_for(2)[1].body == "blog"
    app.look_at(second)
    eventually(lambda: not mac.showing)


def test_a_lone_tab_in_front_is_quiet_with_no_permission(home, mac, set_up):
    tab = (app := App(mac)).new_tab()
    tab.type(hook_line("approval"))
    eventually(lambda: reasons(home) == ["focused"], explain=lambda: log(home))
    app.leave()
    mac.wait_for(1)
    assert automation_prompts(mac) == []


def test_a_window_with_no_tabs_is_skipped(mac, set_up):
    app = App(mac)
    waiting, _ = app.new_tab(), app.new_tab()
    app.new_window()
    waiting.type(hook_line("approval"))
    mac.wait_for(1)
    assert mac.click() == 0 and app.shows(waiting)


@pytest.mark.parametrize("has_our_app", [True, False])
def test_without_automation_a_click_still_raises_the_app(home, mac, desktop, has_our_app):
    if has_our_app:
        succeed(home, "setup")
        eventually(lambda: mac["prompts"])
    mac.change(answer="denied")
    app = App(mac)
    waiting, other = app.new_tab(), app.new_tab()
    app.leave()
    waiting.type(hook_line("approval"))
    mac.wait_for(1)
    assert mac.click() == 0 and app.shows(other)
    assert len(automation_prompts(mac)) == has_our_app


def test_a_sender_that_exits_at_once_keeps_its_terminal(home, mac, set_up):
    app = App(mac)
    waiting, _ = app.new_tab(), app.new_tab()
    app.leave()
    succeed(home, "status")
    home.kill_workers()  # A new one looks only after the sender has gone.
    waiting.type(f"sh -c {shlex.quote(hook_line('approval') + '; :')}")
    mac.wait_for(1)
    assert mac.click() == 0 and app.shows(waiting)


def test_a_relayed_click_finds_the_tab_of_apples_ssh(home, mac, relay):
    succeed(home, "setup")
    sshd = Sshd(relay.machine())
    app = App(mac)
    far, _ = app.new_tab(), app.new_tab()
    app.leave()
    far.type(shlex.join(map(str, [*sshd.command("-t"), hook_line("approval") + "; cat"])))
    assert mac.wait_for(1)[0].body == "box: shop"
    assert mac.click() == 0 and app.shows(far)


def test_doctor_proves_each_link_and_reports_nothing_private(home, mac, set_up):
    app = App(mac)
    tab, _ = app.new_tab(), app.new_tab()
    app.leave()
    tab.type('agent-notify doctor --try --report >report; echo "ended $?"')
    assert mac.wait_for(1)[0].title == "Click this banner"
    assert mac.click() == 0 and app.shows(tab)
    tab.wait_for(b"Did the click bring this terminal to the front?")
    tab.type("y")
    tab.wait_for(b"Is it gone")
    eventually(lambda: len(mac.shown) == 2 and not mac.showing)
    tab.type("y")
    tab.wait_for(b"ended 0")
    report = (home.path / "report").read_text()
    for link in ("banner", "click", "withdrawal"):
        assert f"ok     trial, {link}" in report
    assert "macOS 26.1" in report and "desktop, backend: agent-notify.app" in report
    assert str(home.root) not in report


@pytest.mark.parametrize("open_folders", [["my shop", "blog"], ["blog", "notes"]])
def test_vs_code_is_handed_only_a_folder_that_it_has_open(home, mac, set_up, open_folders):
    (folder := home.path / "my shop/src").mkdir(parents=True)
    windows = [{"folder": (home.path / name).as_uri()} for name in open_folders]
    storage = "Library/Application Support/Code/User/globalStorage/storage.json"
    home.write(storage, json.dumps({"windowsState": {"openedWindows": windows}}))
    (app := App(mac, "Code")).new_tab(folder).type(hook_line("approval"))
    mac.wait_for(1)
    app.leave()
    assert "VS Code" in succeed(home, "status")
    assert mac.click() == 0 and mac.front == app.id
    assert mac["documents"] == [str(folder.parent)] * ("my shop" in open_folders)
