"""Contract tests of our own app: Homebrew's keg and Apple's tools are stand-ins."""

import plistlib
from pathlib import Path
from types import SimpleNamespace

import pytest

from agent_notify.channels import desktop
from agent_notify.channels.desktop.macos import app
from agent_notify.core.notices import Alert
from agent_notify.core.offers import Button
from tests.rig.desktop import checks

# Each stand-in notes its call, and fails if a file named for its first argument says so.
_TOOL = """
echo "$0 $*" >>"$HOME/calls"
test ! -e "$HOME/fail$1" || exit 1
"""
_NOTIFIER = f"""#!/bin/sh
case $0 in */agent-notify.app/*) ;; *) HOME=$HOME/original ;; esac
{_TOOL}
test "$1" != -diagnose || {{ echo "  authorization       not requested yet"; exit 3; }}
"""


class Mac:
    def __init__(self, home):
        self.home, self.app = home, app.path(home.state)
        home.state.mkdir(parents=True)
        home.write("original/calls", "")
        home.write("calls", "")
        for tool in ("codesign", "lsregister", "open"):
            home.stand_in(tool, _TOOL)

    def brew(self, release="3.1.0"):
        keg = self.home.root / "Cellar/terminal-notifier" / release
        self.original = keg / "terminal-notifier.app"
        info = {"CFBundleShortVersionString": release, "CFBundleIconName": "Terminal"}
        info |= {"CFBundleIdentifier": "fr.julienxx.oss.terminal-notifier"}
        files = {"Info.plist": plistlib.dumps(info).decode(), "Resources/Terminal.icns": "Apple's"}
        for name, text in (files | {"MacOS/terminal-notifier": _NOTIFIER}).items():
            self.home.write(self.original / "Contents" / name, text).chmod(0o555)
        wrapper = f'#!/bin/sh\nexec {app.binary(self.original)} "$@"\n'
        self.home.write(keg / "bin/terminal-notifier", wrapper).chmod(0o555)
        (self.home.bin / "terminal-notifier").symlink_to(keg / "bin/terminal-notifier")

    def setup(self):
        return " ".join(desktop.register(self.home.state, dry_run=False))

    def calls(self):
        """The program and arguments of each call since the last time, with paths cut to names."""
        lines = (self.home.path / "calls").read_text().splitlines()
        self.home.write("calls", "")
        words = (line.partition(" --args")[0].split() for line in lines)
        return [" ".join(Path(word).name for word in each) for each in words]


@pytest.fixture
def mac(home, monkeypatch):
    monkeypatch.setattr(desktop, "sys", SimpleNamespace(platform="darwin", _framework=""))
    for name, value in {"FOLDERS": (), "OTHER_APPS": (), "LSREGISTER": "lsregister"}.items():
        monkeypatch.setattr(app, name, value)
    return Mac(home)


def test_the_copy_gets_our_identity_and_is_signed_checked_and_opened(mac):
    mac.brew()
    assert "Allow agent-notify's notifications" in mac.setup()
    assert mac.calls() == [
        "codesign --force --sign - draft-agent-notify.app",
        "codesign --verify --strict draft-agent-notify.app",
        "lsregister -f agent-notify.app",
        "open -g -n agent-notify.app",
        "terminal-notifier -diagnose",
    ]
    info = plistlib.loads((mac.app / "Contents/Info.plist").read_bytes())
    assert (info["CFBundleIdentifier"], info["CFBundleName"]) == (
        "local.agent-notify.banners",
        "agent-notify",
    )
    assert info["LSUIElement"] and info["NSAppleEventsUsageDescription"]
    assert "CFBundleIconName" not in info
    [icon] = (mac.app / "Contents/Resources").iterdir()
    data = icon.read_bytes()
    assert (icon.stem, data[:4], data[8:12]) == (info["CFBundleIconFile"], b"icns", b"ic07")
    assert int.from_bytes(data[4:8]) == len(data) == int.from_bytes(data[12:16]) + 8
    assert (data[17:20], int.from_bytes(data[32:36])) == (b"PNG", 128)
    assert (mac.original / "Contents/Resources/Terminal.icns").exists()


def test_banners_come_from_the_copy_and_outlast_homebrews(home, mac, new_sender):
    mac.brew()
    mac.setup()
    (home.bin / "terminal-notifier").unlink()
    mac.calls()
    new_sender().withdraw(new_sender().send().handle)
    assert [call.split()[1] for call in mac.calls()] == ["-title", "-remove"]
    assert checks(home.state)[0].detail == "agent-notify.app"


def test_a_sound_copy_is_not_signed_again(mac):
    mac.brew()
    mac.setup()
    mac.calls()
    mac.setup()
    assert not [call for call in mac.calls() if "--sign" in call or "lsregister" in call]


@pytest.mark.parametrize(
    ("failing", "cause"),
    [
        ("--force", "could not be signed"),
        ("--verify", "could not be verified"),
        ("-f", "could not be registered"),
        ("-g", "could not be opened"),
        ("-diagnose", "did not answer"),
        ("release", "older than 3.1"),
        ("copy", "could not be copied"),
    ],
)
def test_after_any_failing_step_the_original_is_opened_and_used(
    home, mac, new_sender, failing, cause
):
    mac.brew("3.0.0" if failing == "release" else "3.1.0")
    home.write(f"fail{failing}", "")
    if failing == "copy":
        (mac.original / "Contents/Resources").rename(mac.original / "Contents/Other")
    assert cause in mac.setup()
    assert list(home.state.iterdir()) == []
    assert mac.calls()[-1] == "open -g -n terminal-notifier.app"
    assert new_sender().send().handle.startswith("terminal-notifier ")


def test_a_command_with_no_app_is_used_as_it_is(home, mac):
    home.stand_in("terminal-notifier", "")
    assert "was not found beside its command" in mac.setup()


def test_a_dry_run_makes_nothing_and_remove_takes_it_all(home, mac):
    mac.brew()
    desktop.register(home.state, dry_run=True)
    assert mac.calls() == []
    mac.setup()
    mac.calls()
    desktop.unregister(home.state)
    assert mac.calls() == ["terminal-notifier -remove ALL", "lsregister -u agent-notify.app"]
    assert list(home.state.iterdir()) == []


def test_the_copy_has_buttons_and_reports_a_press(home, mac, new_sender):
    mac.brew()
    mac.setup()
    app.binary(mac.app).write_text('#!/bin/sh\ncase "$*" in *"-action Deny "*) echo Deny ;; esac')
    sender = new_sender()
    assert sender.ready() is None
    alert = Alert("Asks", "shop", "approval", "a" * 32, buttons=(Button("Deny", "b" * 32),))
    sender.run(sender.backend.show(alert, clickable=True))
    assert sender.reactions == [("b" * 32, "pressed", "")]
