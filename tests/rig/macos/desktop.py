"""The simulated Mac's desktop. Tests read and click its banners as they do those of `Desktop`."""

import plistlib
import shlex
import sys
from pathlib import Path

from tests.rig.desktop import Banner
from tests.rig.macos.home import HERE
from tests.rig.waiting import DEADLINE, eventually

OURS, NOTIFIER = "local.agent-notify.banners", "fr.julienxx.oss.terminal-notifier"
SCRIPT_EDITOR = "com.apple.ScriptEditor2"
LSREGISTER = (
    "System/Library/Frameworks/CoreServices.framework/Frameworks/LaunchServices.framework"
    "/Support/lsregister"
)
_PROGRAMS = {
    "usr/bin/osascript": "osascript.main",
    "usr/bin/codesign": "codesign.main",
    "usr/bin/open": "launching.open_",
    "usr/bin/launchctl": "launching.launchctl",
    LSREGISTER: "launching.lsregister",
}
# The worker runs some of these twice a second, so they are not in Python.
_SCRIPTS = {
    "uname": "case ${1-} in -m) echo arm64 ;; *) echo Darwin ;; esac",
    "afplay": 'echo "$*" >>"$disk/sounds"',
    "lsappinfo": """read -r app <"$disk/front"
case $* in
front) echo ASN:0x0-0x1f01f: ;;
"info -only bundleID ASN:0x0-0x1f01f:") echo "\\"CFBundleIdentifier\\"=\\"$app\\"" ;;
esac""",
    "ioreg": """case $* in
*"-n Root"*) printf '<dict>\\n\\t<key>IOConsoleLocked</key>\\n\\t<false/>\\n</dict>\\n' ;;
*"-c IOHIDSystem"*) echo '      "HIDIdleTime" = 250000000' ;;
esac""",
}


class Mac:
    """It starts as it comes from the shop: with no Homebrew, and no permission given."""

    def __init__(self, home):
        self.home, self.system = home, home.system
        self.system.bring_to_front("com.apple.finder")
        self.system.put("sounds", "")
        release = plistlib.dumps({"ProductVersion": "26.1"}).decode()
        home.write(home.disk / "System/Library/CoreServices/SystemVersion.plist", release)
        for path, function in _PROGRAMS.items():
            self.program(home.disk / path, function)
        for name, script in _SCRIPTS.items():
            text = f"#!/bin/sh\ndisk={shlex.quote(str(home.disk))}\n{script}\n"
            home.write(home.disk / "usr/bin" / name, text).chmod(0o755)

    def program(self, path, function):
        """Writes a program that runs a function from `programs/`."""
        lines = [
            f"#!{sys.executable} -IS",
            f"import sys; sys.path.append({str(HERE / 'programs')!r})",
            f"import macos_state, {function.partition('.')[0]}",
            f"sys.exit({function}(macos_state.State({str(self.home.disk)!r}), sys.argv[1:]))",
        ]
        self.home.write(path, "\n".join(lines)).chmod(0o755)

    def bundle(self, path, name, function, **info):
        """Writes an app, and returns its program."""
        plist = plistlib.dumps({"CFBundleExecutable": name} | info).decode()
        self.home.write(path / "Contents/Info.plist", plist)
        self.program(path / "Contents/MacOS" / name, function)
        return path / "Contents/MacOS" / name

    def brew(self, release="3.1.0"):
        """Installs terminal-notifier as Homebrew does: a read-only keg, and a link to a wrapper."""
        keg = self.home.disk / "opt/homebrew/Cellar/terminal-notifier" / release
        app = self.notifier = keg / "terminal-notifier.app"
        info = {"CFBundleIdentifier": NOTIFIER, "CFBundleShortVersionString": release}
        info |= {"CFBundleIconFile": "Terminal", "CFBundleIconName": "Terminal"}
        binary = self.bundle(app, "terminal-notifier", "terminal_notifier.main", **info)
        self.home.write(app / "Contents/Resources/Terminal.icns", "This icon is Apple's.")
        assert self.home.call("codesign", "--sign", "-", app).returncode == 0
        wrapper = self.home.write(keg / "bin/terminal-notifier", f'#!/bin/sh\nexec {binary} "$@"\n')
        for file in filter(Path.is_file, keg.rglob("*")):
            file.chmod(0o555)
        self.brewed = self.home.disk / "opt/homebrew/bin/terminal-notifier"
        self.brewed.symlink_to(wrapper)

    def change(self, **values):
        """Changes keys of `macos_state.FRESH`."""
        with self.system.editing() as state:
            state.update(values)

    def permit(self, app, permission="allowed"):
        """Answers the app's prompt, or turns its switch in System Settings."""
        with self.system.editing() as state:
            state["permissions"][app] = permission

    def __getitem__(self, key):
        return self.system.read()[key]

    @property
    def front(self):
        return (self.home.disk / "front").read_text().strip()

    @property
    def sounds(self):
        return (self.home.disk / "sounds").read_text().splitlines()

    @property
    def shown(self):
        """Every banner that was seen, except the one with which setup's `open` greets the user."""
        return [_banner(each) for each in self._seen()]

    @property
    def showing(self):
        """A banner that has left the screen stays in Notification Center, and so counts."""
        return [_banner(each) for each in self._seen() if not each["is_removed"]]

    kept = showing

    @property
    def closed(self):
        return [each["id"] for each in self._seen() if each["is_removed"]]

    def wait_for(self, count):
        eventually(lambda: len(self.shown) >= count, explain=lambda: f"Posted: {self['banners']}")
        return self.shown

    def click(self):
        """macOS starts the app of the top banner anew. This returns that app's exit code."""
        banner = self["banners"][self.showing[-1].id - 1]
        program = Path(banner["bundle"], "Contents/MacOS/terminal-notifier")
        return self.system.launch(program, CLICKED_BANNER=str(banner["id"])).wait(DEADLINE)

    def _seen(self):
        return [
            each for each in self["banners"] if each["is_seen"] and not each.get("is_a_greeting")
        ]


def _banner(posted):
    """A body of one space looks like none."""
    return Banner(
        posted["id"], posted["title"], posted["body"].strip(" "), posted["app"], "", [], {}, -1
    )
