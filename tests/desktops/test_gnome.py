import contextlib
import json
import time

import pytest

from tests.desktops.gnome import Gnome
from tests.desktops.screen import claude_then
from tests.rig import need
from tests.rig.barrier import LONGER_THAN_ANY_HOLD
from tests.rig.steps import Stall

NOTICED_WITHIN = 6  # The Shell takes this long to notice a new desktop entry.
OTHER_PROGRAM = ("foot",)


@pytest.fixture
def gnome(home):
    with contextlib.closing(Gnome(home)) as gnome:
        yield gnome


def set_up(home):
    done = home.run("setup", "--desktop")
    assert done.returncode == 0, done.stderr
    time.sleep(NOTICED_WITHIN)


def hide_behind_a_tab(gnome, session):
    """Opens a tab in the session's own window."""
    tab = gnome.session(f"beside-{session.name}")
    session.run(f"gnome-terminal --tab --active -- {tab.program}")
    gnome.wait_for_keyboard(tab.wait())


def click_the_banner(gnome, count=1):
    gnome.wait_for(count)
    time.sleep(1)
    gnome.screenshot("banner")
    gnome.click()


def test_a_click_puts_the_keyboard_in_claude_codes_hidden_tab(home, claude, model, gnome):
    set_up(home)
    asking = Stall(claude.shell("touch approved"))
    prompt = model.script(asking)
    tab = gnome.session("beside")
    agent = claude_then(home, prompt, f"gnome-terminal --tab --active -- {tab.program}")
    gnome.start("gnome-terminal", "--", agent)
    asking.wait()
    home.write("go", "")
    gnome.wait_for_keyboard(tab.wait())
    gnome.open("second-window", "gnome-terminal", "--")
    gnome.open("other", *OTHER_PROGRAM)
    asking.release()
    click_the_banner(gnome)
    time.sleep(2)
    gnome.screenshot("arrived")
    assert gnome.keyboard() is None
    gnome.until((home.project / "approved").exists)
    gnome.until(lambda: gnome.shown[0].id in gnome.closed)


@pytest.mark.parametrize("terminal", [("ptyxis", "--"), ("kgx", "--")], ids=["ptyxis", "console"])
def test_a_click_raises_ptyxis_and_console(home, gnome, terminal):
    set_up(home)
    session = gnome.open("shop", *terminal)
    gnome.open("other", *OTHER_PROGRAM)
    session.report("approval")
    click_the_banner(gnome)
    gnome.wait_for_keyboard(session)
    gnome.screenshot("arrived")


@pytest.mark.parametrize("terminal", ["gnome-terminal", "ptyxis", "kgx"])
def test_tmux_is_quiet_in_front_only_with_focus_events(home, gnome, terminal):
    tmux = (need("tmux"), "-S", home.root / "tmux.socket")
    shop = gnome.open("shop", terminal, "--", *tmux, "new-session")
    shop.report("approval")
    gnome.wait_for(1)
    shop.report("working")

    # The option is set after the client has attached, and with another program in front.
    other = gnome.open("other", *OTHER_PROGRAM)
    assert home.call(*tmux, "set", "-s", "focus-events", "on").returncode == 0
    shop.report("question")
    gnome.wait_for(2)
    shop.report("working")

    other.run("kill 0")
    gnome.wait_for_keyboard(shop)
    shop.report("plan")
    gnome.until(lambda: gnome.reasons()[-1] == "focused")
    time.sleep(LONGER_THAN_ANY_HOLD)
    assert len(gnome.shown) == 2
    gnome.open("another", *OTHER_PROGRAM)
    assert "plan" in gnome.wait_for(3)[2].title


def test_an_open_request_is_shown_again_when_its_banner_went_with_the_worker(home, gnome):
    set_up(home)
    session = gnome.open("shop", "gnome-terminal", "--")
    hide_behind_a_tab(gnome, session)
    gnome.open("other", *OTHER_PROGRAM)
    session.report("approval")
    gnome.until(lambda: gnome.reasons() == ["accepted"])
    home.kill_workers()
    gnome.until(lambda: not gnome.showing)
    gnome.sessions[-1].report("working")
    click_the_banner(gnome, count=2)
    gnome.wait_for_keyboard(session)


def test_focus_and_doctor_say_what_gnome_does_not_allow(home, gnome):
    def doctor():
        checks = json.loads(home.run("doctor", "--json").stdout)["checks"]
        return {each["name"]: each["status"] for each in checks if each["subject"] == "desktop"}

    assert doctor().items() >= {"entry": "broken", "quiet": "note", "click": "note"}.items()
    set_up(home)
    assert doctor()["entry"] == "ok"
    session = gnome.open("shop", "gnome-terminal", "--")
    gnome.open("other", *OTHER_PROGRAM)
    session.report("approval")
    gnome.wait_for(1)
    assert "Selected the tab, but only a click on its banner" in home.run("focus").stdout
