"""Our own app, as setup makes it from Homebrew's terminal-notifier on the simulated Mac."""

import plistlib

import pytest

from tests.rig import eventually
from tests.rig.macos.commands import desktop_checks, receipt, succeed
from tests.rig.macos.desktop import LSREGISTER, NOTIFIER, OURS


@pytest.fixture
def app(home):
    return home.state / "agent-notify.app"


def test_the_copy_has_our_identity_and_outlasts_homebrews(home, mac, app):
    mac.brew()
    assert "Allow agent-notify's notifications" in succeed(home, "setup")
    assert eventually(lambda: mac["prompts"]) == [f"notifications {OURS}"]
    assert (mac["registered"], mac.front) == ([str(app)], "com.apple.finder")

    info = plistlib.loads((app / "Contents/Info.plist").read_bytes())
    assert info["CFBundleName"] == "agent-notify" and info["LSUIElement"]
    assert "CFBundleIconName" not in info
    [icon] = (app / "Contents/Resources").iterdir()
    data = icon.read_bytes()
    assert (icon.stem, data[:4], data[8:12]) == (info["CFBundleIconFile"], b"icns", b"ic07")
    assert int.from_bytes(data[4:8]) == len(data) == int.from_bytes(data[12:16]) + 8
    assert (data[17:20], int.from_bytes(data[32:36])) == (b"PNG", 128)
    assert home.call("codesign", "--verify", mac.notifier).returncode == 0

    mac.brewed.unlink()
    assert receipt(home, "Done")["reason"] == "accepted"
    assert [banner.app for banner in mac.shown] == [OURS]
    assert desktop_checks(home)["backend"]["detail"] == "agent-notify.app"


def test_a_sound_copy_is_kept_and_a_damaged_one_is_made_again(home, mac, app):
    mac.brew()
    succeed(home, "setup")
    eventually(lambda: mac["banners"])
    seal = app / "Contents/_CodeSignature/CodeResources"
    signed_at = seal.stat().st_mtime_ns
    succeed(home, "setup")
    assert (seal.stat().st_mtime_ns, mac["opened"]) == (signed_at, [OURS])

    home.write(app / "Contents/Resources/icon.icns", "damaged")
    assert receipt(home, "Before")["status"] == "rejected"
    succeed(home, "setup")
    assert receipt(home, "After")["status"] == "submitted"


@pytest.mark.parametrize(
    ("release", "failing", "cause"),
    [
        ("3.1.0", "usr/bin/codesign", "could not be signed"),
        ("3.1.0", LSREGISTER, "could not be registered"),
        ("3.0.0", None, "older than 3.1"),
    ],
    ids=["codesign", "lsregister", "release"],
)
def test_when_a_step_fails_the_original_is_opened_and_used(home, mac, release, failing, cause):
    mac.brew(release)
    if failing:
        home.write(home.disk / failing, "#!/bin/sh\nexit 1\n")
    assert cause in succeed(home, "setup")
    assert list(home.state.glob("*.app")) == []
    assert receipt(home, "Done")["status"] == "submitted"
    assert [banner.app for banner in mac.shown] == [NOTIFIER]


def test_a_command_with_no_app_is_named(home, mac):
    home.stand_in("terminal-notifier", "")
    assert "was not found beside its command" in succeed(home, "setup")


def test_version_2_posts_no_blank_banner_in_setup_doctor_or_remove(home, mac):
    mac.brew("2.0.0")
    mac.permit(NOTIFIER)
    assert "brew upgrade terminal-notifier" in succeed(home, "setup")
    assert "reports no refusal" in desktop_checks(home)["permission"]["detail"]
    succeed(home, "remove")
    assert mac["banners"] == []


def test_setup_offers_terminal_notifier_only_where_it_is_missing(home, mac, app):
    assert "brew install terminal-notifier" in succeed(home, "setup")
    mac.brew()
    assert "brew" not in succeed(home, "setup", "--dry-run")
    assert not app.exists() and mac["opened"] == []


def test_remove_takes_the_app_its_banners_and_its_registration(home, mac, app):
    mac.brew()
    succeed(home, "setup")
    receipt(home, "Done")
    assert len(mac.showing) == 1
    succeed(home, "remove")
    assert (mac.showing, mac["registered"], app.exists()) == ([], [], False)
