import contextlib
import glob
import time

from tests.desktops.screen import OnXvfb
from tests.rig.desktop import start_display
from tests.rig.stage import X11


class Xfce(OnXvfb):
    """Xfce's notification daemon, under openbox."""

    services = ("org.xfce.Xfconf",)

    def __init__(self, home):
        display = start_display(home, "1024x640")[1]
        super().__init__(home, display, {"DISPLAY": display})

    def start_daemon(self):
        X11(self.home, self.display)
        self.start(*glob.glob("/usr/lib/*/xfce4/notifyd/xfce4-notifyd"))
        self.until(self.has_name)


def test_the_banners_button_goes_to_the_terminal(home):
    with contextlib.closing(Xfce(home)) as xfce:
        shop = xfce.open("shop", "xterm", "-e")
        xfce.open("other", "xterm", "-e")
        shop.report("approval")
        xfce.wait_for(1)
        time.sleep(1)
        xfce.screenshot("banner")
        xfce.click_at(940, 100)
        xfce.wait_for_keyboard(shop)
        assert 'The button "Go to terminal" goes there.' in home.run("doctor", "--all").stdout
