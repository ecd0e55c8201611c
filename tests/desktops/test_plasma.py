import contextlib
import time

import pytest

from tests.desktops.plasma import Plasma
from tests.desktops.screen import claude_then
from tests.rig.barrier import LONGER_THAN_ANY_HOLD
from tests.rig.steps import Stall

FINISH_SHOWS_FOR = 5
KONSOLE = ("konsole", "-e")
# Konsole opens a tab beside the one that runs this, with the program in SHELL.
NEW_TAB = (
    "gdbus call --session -d $KONSOLE_DBUS_SERVICE -o $KONSOLE_DBUS_WINDOW"
    " -m org.kde.konsole.Window.newSession"
)


@pytest.fixture
def plasma(home):
    with contextlib.closing(Plasma(home)) as plasma:
        yield plasma


def set_up(home):
    done = home.run("setup", "--desktop")
    assert done.returncode == 0, done.stderr


def click_the_banner(plasma, count=1):
    plasma.wait_for(count)
    time.sleep(2)
    plasma.screenshot("banner")
    plasma.click()


def test_a_click_puts_the_keyboard_in_claude_codes_hidden_tab(home, claude, model, plasma):
    set_up(home)
    prompt = model.script(asking := Stall(claude.shell("touch approved")))
    tab, second = plasma.session("beside"), plasma.session("second-window")
    agent = claude_then(home, prompt, NEW_TAB)
    home.env["SHELL"] = str(home.stand_in("next", f"exec $(cat {home.path}/next)"))
    home.write("next", str(tab.program))
    plasma.start(*KONSOLE, agent)
    asking.wait()
    home.write("go", "")
    plasma.wait_for_keyboard(tab.wait())
    home.write("next", str(second.program))
    plasma.xdotool("key", "ctrl+shift+n")  # This window has the same process.
    plasma.wait_for_keyboard(second.wait())
    plasma.open("other", "foot")
    asking.release()
    click_the_banner(plasma)
    time.sleep(3)
    plasma.screenshot("arrived")
    assert plasma.keyboard() is None
    plasma.until((home.project / "approved").exists)
    plasma.until(lambda: plasma.shown[0].id in plasma.closed)


@pytest.mark.parametrize("terminal", [KONSOLE, ("foot",)], ids=["konsole", "foot"])
def test_a_wait_in_front_is_quiet_until_the_user_leaves(home, plasma, terminal):
    shop = plasma.open("shop", *terminal)
    shop.report("approval")
    plasma.until(lambda: plasma.reasons() == ["focused"])
    time.sleep(LONGER_THAN_ANY_HOLD)
    assert plasma.shown == []
    plasma.open("other", "foot")
    plasma.wait_for(1)
    assert home.run("focus").stdout == "aider · shop: Raised the window.\n"
    plasma.wait_for_keyboard(shop)


def test_konsole_is_quiet_only_for_the_tab_in_front(home, plasma):
    beside = plasma.session("beside")
    home.env["SHELL"] = str(beside.program)
    shop = plasma.open("shop", *KONSOLE)
    shop.run(NEW_TAB)
    plasma.wait_for_keyboard(beside.wait())
    beside.report("question")
    plasma.until(lambda: plasma.reasons() == ["focused"])
    shop.report("approval")
    assert [banner.body for banner in plasma.wait_for(1)] == ["shop"]


def test_a_finish_stays_in_the_history_and_leads_to_its_terminal(home, plasma):
    set_up(home)
    shop = plasma.open("shop", *KONSOLE)
    plasma.open("other", "foot")
    shop.report("finished")
    plasma.wait_for(1)
    time.sleep(FINISH_SHOWS_FOR + 3)
    plasma.open_the_history()
    plasma.screenshot("history")
    plasma.click_at(278, 293)
    plasma.wait_for_keyboard(shop)
    plasma.until(lambda: not plasma.showing)
