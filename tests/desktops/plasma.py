"""Plasma on Wayland, with KWin in a window on a virtual display."""

import time

from tests.desktops.screen import OnXvfb
from tests.rig.desktop import start_display

_VARIABLES = {
    "XDG_CURRENT_DESKTOP": "KDE",
    "KDE_SESSION_VERSION": "6",
    "XDG_MENU_PREFIX": "plasma-",
    "XDG_SESSION_TYPE": "wayland",
    "WAYLAND_DISPLAY": "wayland-0",
    "QT_QUICK_BACKEND": "software",
}
# A panel at the bottom, with nothing but the bell that opens the history.
_PANEL = """
[Containments][1]
formfactor=2
lastScreen=0
location=4
plugin=org.kde.panel

[Containments][1][Applets][2]
plugin=org.kde.plasma.notifications
"""


class Plasma(OnXvfb):
    services = ("org.kde.ActivityManager",)

    def __init__(self, home):
        super().__init__(home, start_display(home, "1024x640")[1], _VARIABLES)

    def start_daemon(self):
        self.home.write(".config/plasma-org.kde.plasma.desktop-appletsrc", _PANEL)
        size = ["--width", "1024", "--height", "640"]
        kwin = ["kwin_wayland", "--x11-display", self.display, "--socket", "wayland-0", *size]
        self.start(*kwin, KWIN_COMPOSE="Q", WAYLAND_DISPLAY=None)
        self.until(lambda: self.has_name("org.kde.KWin"))
        self.until((self.home.root / "run/wayland-0").exists)
        self.start("/usr/bin/plasmashell")
        self.until(self.has_name)
        self.xdotool("mousemove", 1000, 300)

    def click(self):
        self.click_at(200, 545)

    def open_the_history(self):
        self.click_at(30, 610)
        time.sleep(2)
