"""A private desktop: its own session bus, and the real dunst on a virtual display."""

import secrets
import shutil
import signal
import subprocess
from dataclasses import dataclass, field

from agent_notify.channels.desktop import connect
from agent_notify.channels.desktop.banners import Banners
from agent_notify.channels.desktop.channel import DesktopChannel
from agent_notify.core.settings import Settings
from tests.rig.programs import need
from tests.rig.waiting import eventually

NAME = "org.freedesktop.Notifications"
LEFT, MIDDLE = "1", "2"
EXPIRED = 1  # The reason that a daemon gives when a banner's time is up.

# With no services of the system's, nothing starts a daemon that a test has stopped.
_BUS_CONFIG = """<busconfig>
  <type>session</type>
  <listen>{address}</listen>
  <servicedir>{services}</servicedir>
  <auth>EXTERNAL</auth>
  <policy context="default">
    <allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/>
  </policy>
</busconfig>"""


@dataclass
class Banner:
    id: int
    title: str
    body: str
    app: str = field(repr=False)
    icon: str = field(repr=False)
    actions: list = field(repr=False)
    hints: dict = field(repr=False)
    timeout: int = field(repr=False)


def checks(state):
    """What `doctor` says of this process's desktop."""
    return DesktopChannel(Settings().desktop, Banners(connect(state, print))).checks()


def start_display(home, size="1280x800"):
    """Starts Xvfb, and returns the process and the value for DISPLAY."""
    # Left to choose in a network namespace, Xvfb takes :0 and replaces the real one's socket file.
    private = [f":{1000 + secrets.randbelow(50_000)}", "-nolisten", "unix", "-displayfd", "1"]
    command = [need("Xvfb"), *private, "-screen", "0", f"{size}x24", "-noreset"]
    xvfb = home.spawn(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    with xvfb.stdout:
        return xvfb, f":{int(xvfb.stdout.readline())}"


class Desktop:
    services = ()  # The names that the bus starts on demand.

    def __init__(self, home, display, name="bus", dunstrc=None):
        """dunst has its stock configuration, unless one is given."""
        self.home, self.display = home, display
        self._socket = home.root / f"{name}.socket"
        self.address = f"unix:path={self._socket}"
        self.env = {"DBUS_SESSION_BUS_ADDRESS": self.address, "DISPLAY": display}
        self.service_folder = home.root / f"{name}.services"
        self.service_folder.mkdir()
        for service in self.services:
            shutil.copy(f"/usr/share/dbus-1/services/{service}.service", self.service_folder)
        config = _BUS_CONFIG.format(address=self.address, services=self.service_folder)
        self._config = home.write(f"../{name}.conf", config)
        self._options = ["-config", home.write(f"../{name}.dunstrc", dunstrc)] if dunstrc else []
        self._shown, self._closed, self._showing = [], [], {}
        self._kept = {}
        self.start_bus()
        self.start_daemon()

    @property
    def shown(self):
        """Every banner that the daemon accepted, oldest first."""
        self._catch_up()
        return list(self._shown)

    @property
    def closed(self):
        """The ids that a client asked the daemon to close."""
        self._catch_up()
        return list(self._closed)

    @property
    def showing(self):
        """The banners that are on the screen now."""
        self._catch_up()
        return list(self._showing.values())

    @property
    def kept(self):
        """The banners that nobody took down, with those that only timed out.

        Stock dunst gives a finish ten seconds, which a test on a busy machine can outlast.
        """
        self._catch_up()
        return list(self._kept.values())

    def wait_for(self, count):
        """`shown`, once it has at least that many."""
        eventually(lambda: len(self.shown) >= count, explain=lambda: f"Shown: {self.shown}")
        return self.shown

    def click(self, button=MIDDLE):
        """Clicks the top banner. On dunst the middle button acts, and the left one closes it."""
        find = ["search", "--sync", "--onlyvisible", "--class", "Dunst"]
        press = ["mousemove", "--window", "%1", "20", "10", "click", button]
        done = self.home.call(need("xdotool"), *find, *press, env=self.env)
        assert done.returncode == 0, done.stderr

    def press(self, label):
        """Presses the first button with these words, in the menu that dunst has dmenu show."""
        self.home.call(need("dunstctl"), "context", env=self.env)
        find = ["search", "--sync", "--onlyvisible", "--class", "dmenu", "sleep", "0.2"]
        self.home.call(need("xdotool"), *find, env=self.env)
        self.home.call(need("xdotool"), "type", f"#{label} \r", env=self.env)

    def start_daemon(self):
        command = [need("dunst"), *self._options]
        self.daemon = self.home.spawn(*command, env=self.env, stderr=subprocess.DEVNULL)
        eventually(lambda: self._catch_up() or self._owner, explain=lambda: "dunst did not start.")

    def stop_daemon(self):
        self.daemon.kill()
        self.daemon.wait()
        eventually(lambda: self._catch_up() or not self._owner)

    def restart_daemon(self):
        self.stop_daemon()
        self.start_daemon()

    def freeze_daemon(self):
        self.daemon.send_signal(signal.SIGSTOP)

    def resume_daemon(self):
        self.daemon.send_signal(signal.SIGCONT)

    def start_bus(self):
        """Starts the bus alone, always at the same address."""
        command = [need("dbus-daemon"), f"--config-file={self._config}", "--print-address"]
        self.bus = self.home.spawn(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        with self.bus.stdout:
            assert self.bus.stdout.readline(), "dbus-daemon did not start."
        from tests.rig.bus import Monitor  # dbus-fast is installed on Linux only.

        self._monitor, self._calls, self._owner = Monitor(self._socket), {}, ""
        eventually(lambda: any(seen.member == "NameLost" for seen in self._monitor.read()))

    def stop_bus(self):
        """Stops the bus, and the daemon with it."""
        self.stop_daemon()
        self.bus.kill()
        self.bus.wait()
        self._socket.unlink()

    def restart_bus(self):
        self.stop_bus()
        self.close()
        self.start_bus()
        self.start_daemon()

    def freeze_bus(self):
        self.bus.send_signal(signal.SIGSTOP)

    def resume_bus(self):
        self.bus.send_signal(signal.SIGCONT)

    def close(self):
        self._monitor.close()

    def _catch_up(self):
        for message in self._monitor.read_until_quiet():
            if message.member == "Notify":
                self._calls[message.sender, message.serial] = message.body
            elif call := self._calls.pop((message.destination, message.reply_serial), None):
                if not message.error_name:
                    self._show(message.body[0], *call)
            elif message.member == "CloseNotification":
                self._closed.append(message.body[0])
                self._kept.pop(message.body[0], None)
            elif message.member == "NotificationClosed":
                id, reason = message.body
                self._showing.pop(id, None)
                if reason != EXPIRED:
                    self._kept.pop(id, None)
            elif message.member == "NameOwnerChanged" and message.body[0] == NAME:
                self._owner = message.body[2]
                self._showing.clear()
                self._kept.clear()

    def _show(self, id, app, _replaces, icon, title, body, actions, hints, timeout):
        hints = {name: variant.value for name, variant in hints.items()}
        banner = Banner(id, title, body, app, icon, actions, hints, timeout)
        self._showing[id] = self._kept[id] = banner
        self._shown.append(banner)
