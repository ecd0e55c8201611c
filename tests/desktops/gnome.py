"""GNOME Shell on Wayland, with no screen, session manager or XWayland."""

import time

from dbus_fast import Variant

from agent_notify.system import bus
from tests.desktops.screen import Screen
from tests.rig import need

ENTER, LEFT_BUTTON = 28, 272
_REMOTE = "org.gnome.Mutter.RemoteDesktop"
_VARIABLES = {
    "XDG_CURRENT_DESKTOP": "GNOME",
    "XDG_SESSION_TYPE": "wayland",
    "GSK_RENDERER": "cairo",
}


class Gnome(Screen):
    services = ("ca.desrt.dconf", "org.gnome.Shell.Notifications", "org.gnome.Terminal")

    def __init__(self, home):
        super().__init__(home, "", _VARIABLES | {"WAYLAND_DISPLAY": "wayland-0"})

    def start_daemon(self):
        # These two only keep first-run dialogs away.
        self.set("org.gnome.shell", "welcome-dialog-last-shown-version", "'999'")
        self.set("org.gnome.Terminal.Legacy.Settings", "always-check-default-terminal", "false")
        system = f"unix:path={self.home.root}/system.socket"
        self.start(need("dbus-daemon"), "--session", f"--address={system}")
        self.until((self.home.root / "system.socket").exists)
        shell = ["/usr/bin/gnome-shell", "--headless", "--virtual-monitor", "1024x640", "--no-x11"]
        self.start(*shell, WAYLAND_DISPLAY=None, DBUS_SYSTEM_BUS_ADDRESS=system)
        self.until(lambda: "GNOME Shell started" in self._log.read_text())
        # The Shell takes pictures for the service that has this name, which is not running.
        owner = ("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus")
        self.call(*owner, "RequestName", "su", "org.gnome.SettingsDaemon.MediaKeys", 0)
        path = "/org/gnome/Mutter/RemoteDesktop"
        [self._input] = self.call(_REMOTE, path, _REMOTE, "CreateSession")
        self._send("Start")
        self._move_to(1000, 600)
        self._leave_the_overview()

    def set(self, *setting):
        done = self.home.call(need("gsettings"), "set", *setting)
        assert done.returncode == 0, done.stderr

    def call(self, owner, path, interface, member, signature="", *body):
        method = bus.Method(owner, path, interface, member, signature)
        return bus.start(bus.ask(self.address, 30, method, *body)).result()

    def press_enter(self):
        for is_down in (True, False):
            self._send("NotifyKeyboardKeycode", "ub", ENTER, is_down)

    def click(self):
        """Clicks the banner. The pointer then leaves, or the next one would take the keyboard."""
        self._move_to(512, 85)
        time.sleep(0.5)
        for is_down in (True, False):
            self._send("NotifyPointerButton", "ib", LEFT_BUTTON, is_down)
        time.sleep(0.2)
        self._move_to(1000, 600)

    def take_picture(self, path):
        name = "org.gnome.Shell.Screenshot"
        where = (name, "/org/gnome/Shell/Screenshot", name)
        self.call(*where, "Screenshot", "bbs", False, False, str(path))

    def _move_to(self, x, y):
        self._send("NotifyPointerMotionRelative", "dd", 2000, 2000)
        self._send("NotifyPointerMotionRelative", "dd", x - 1023, y - 639)

    def _leave_the_overview(self):
        shell = ("org.gnome.Shell", "/org/gnome/Shell", "org.freedesktop.DBus.Properties")
        self.call(*shell, "Set", "ssv", "org.gnome.Shell", "OverviewActive", Variant("b", False))

    def _send(self, member, *arguments):
        assert self.call(_REMOTE, self._input, f"{_REMOTE}.Session", member, *arguments) is not None

    def _show(self, id, app, replaces, icon, title, body, actions, hints, timeout):
        """A small service takes each banner and passes it to the Shell, so the bus has it twice."""
        if "x-shell-sender" not in hints:
            super()._show(id, app, replaces, icon, title, body, actions, hints, timeout)
