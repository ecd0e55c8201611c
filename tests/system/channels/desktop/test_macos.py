"""Banners on the simulated Mac, by each route, and what is said when macOS refuses them."""

import pytest

from tests.rig import eventually
from tests.rig.asking import Asking, decision
from tests.rig.hooks import log
from tests.rig.macos.apps import App
from tests.rig.macos.commands import deny, desktop_checks, event, hook_line, receipt, succeed
from tests.rig.macos.desktop import NOTIFIER, OURS, SCRIPT_EDITOR

HOSTILE = ["-help", "[red]", '"quoted', "\\n", "(a, b)", 'x" & (do shell script "id") & "']


@pytest.fixture(params=["3.1.0", "2.0.0", "osascript"])
def sender(request, mac):
    """The id of the app that posts, with no setup."""
    if request.param == "osascript":
        return SCRIPT_EDITOR
    mac.brew(request.param)
    return NOTIFIER


def test_text_is_shown_as_it_is_and_a_body_may_be_empty(home, mac, sender):
    mac.permit(sender)
    texts = [*((text, text) for text in HOSTILE), ("Done", "")]
    assert {receipt(home, *filter(None, pair))["status"] for pair in texts} == {"submitted"}
    assert [(banner.title, banner.body) for banner in mac.shown] == texts


def test_a_banner_that_macos_refused_is_never_said_to_be_shown(home, mac, sender):
    mac.permit(sender, "denied")
    said = home.run("send", "Done").stdout
    assert mac.shown == []
    for text in (said, succeed(home, "log")):
        assert "shown on the desktop." not in text.replace("could not be shown", "")
        assert "System Settings > Notifications" in " ".join(text.split())
    assert desktop_checks(home)["permission"]["status"] != "ok"


@pytest.mark.parametrize("release", ["3.1.0", "2.0.0"])
def test_a_later_worker_withdraws_only_the_answered_banner(home, mac, release):
    mac.brew(release)
    mac.permit(NOTIFIER)
    for count, session in enumerate(("shop", "blog"), 1):
        home.hook("", event("approval", session))
        mac.wait_for(count)
    eventually(lambda: [each["status"] for each in log(home)] == ["submitted"] * 2)
    home.kill_workers()
    home.hook("", event("working"))
    eventually(lambda: [banner.body for banner in mac.showing] == ["blog"])
    assert len(mac["banners"]) == 2


def test_a_banner_outwaits_the_prompt_for_permission(home, mac):
    mac.brew()
    mac.change(answer="asking")
    succeed(home, "setup")
    eventually(lambda: mac["prompts"])
    assert receipt(home, "Done")["status"] == "unknown"
    mac.permit(OURS)
    assert [banner.title for banner in mac.wait_for(1)] == ["Done"]


def test_a_slow_banner_is_not_doubled_and_is_withdrawn(home, mac, desktop):
    mac.change(delay=7)
    home.hook("", event("approval"))
    mac.wait_for(1)
    mac.change(delay=0.1)
    assert log(home)[-1]["status"] == "unknown"
    home.hook("", event("working"))
    eventually(lambda: not mac.showing)
    assert len(mac.shown) == 1


@pytest.mark.parametrize(("release", "status"), [("3.1.0", "unknown"), ("2.0.0", "rejected")])
def test_with_nobody_logged_in_there_is_no_success(home, mac, release, status):
    mac.brew(release)
    mac.permit(NOTIFIER)
    mac.change(has_center=False)
    assert receipt(home, "Done")["status"] == status


def test_osascript_follows_a_terminal_notifier_that_cannot_start(home, mac):
    home.stand_in("terminal-notifier", "").write_bytes(b"\xcf\xfa\xed\xfe")
    mac.permit(SCRIPT_EDITOR)
    assert receipt(home, "Done")["status"] == "submitted"
    assert [banner.app for banner in mac.shown] == [SCRIPT_EDITOR]


@pytest.mark.parametrize(
    ("permission", "style", "status", "words"),
    [
        ("allowed", "banners", "ok", "allows"),
        ("allowed", "none", "broken", "does not let"),
        ("denied", "banners", "broken", "does not let"),
        ("asking", "banners", "broken", "has not been told"),
    ],
)
def test_doctor_reads_the_permission_and_posts_nothing(home, mac, permission, style, status, words):
    mac.brew()
    mac.change(permissions={NOTIFIER: permission}, styles={NOTIFIER: style})
    check = desktop_checks(home)["permission"]
    assert check["status"] == status and words in check["detail"]
    assert mac["banners"] == []


@pytest.mark.parametrize("editor", ["Code", "Cursor", "zed"])
def test_in_an_editors_terminal_there_is_a_banner_and_a_sound(home, mac, editor):
    home.settings("desktop.sound = true")
    mac.permit(SCRIPT_EDITOR)
    tab = (app := App(mac, editor)).new_tab()
    app.leave()
    tab.type(hook_line("approval"))
    assert mac.wait_for(1)[0].app == SCRIPT_EDITOR
    assert "Glass.aiff" in eventually(lambda: mac.sounds)[0]
    assert b"\x1b]" not in tab.output


def test_iterms_own_banner_comes_before_osascript_and_has_the_sound(home, mac):
    home.settings("desktop.sound = true")
    tab = (app := App(mac, "iTerm2")).new_tab()
    app.leave()
    tab.type(hook_line("approval"))
    tab.wait_for(b"\x1b]9;")
    eventually(lambda: mac.sounds)
    assert mac["banners"] == []


def test_the_terminal_is_used_only_once_terminal_notifier_is_refused(home, mac, desktop):
    tab = (app := App(mac, "iTerm2")).new_tab()
    app.leave()
    tab.type(hook_line("approval"))
    mac.wait_for(1)
    assert b"\x1b]9;" not in tab.output
    mac.permit(NOTIFIER, "denied")
    tab.type(hook_line("approval", "blog"))
    tab.wait_for(b"\x1b]9;")
    eventually(lambda: "macOS does not let terminal-notifier" in log(home)[-1]["explanation"])


def test_a_request_has_no_buttons_and_is_answered_by_the_command(home, mac, desktop):
    ask = Asking(home, "--answer")
    hook = ask(command="make")
    mac.wait_for(1)
    eventually(lambda: log(home)[-1]["status"] == "submitted")
    assert "on a banner" not in succeed(home, "setup", "--answer")
    deny(home)
    assert decision(hook)["behavior"] == "deny"
    ask.installed.fire({"hook_event_name": "SessionEnd", "session_id": "s"})
    eventually(lambda: not mac.showing)
