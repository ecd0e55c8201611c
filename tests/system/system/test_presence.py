import asyncio
import time
from types import SimpleNamespace

import pytest
from dbus_fast import Message, Variant
from dbus_fast.aio import MessageBus

from agent_notify.core.presence import Presence
from agent_notify.system import presence
from agent_notify.system.presence import win32
from tests.rig import eventually, need
from tests.rig.stage import Pty, helper, program_named

WAYLAND = {"WAYLAND_DISPLAY": "wayland-test"}


def test_with_nothing_to_ask_nothing_is_known(home):
    assert presence.probe({}) == Presence()
    assert presence.probe({"DBUS_SESSION_BUS_ADDRESS": f"unix:path={home.root}/x"}) == Presence()
    assert presence.probe({"DBUS_SESSION_BUS_ADDRESS": "nonsense"}) == Presence()


def test_dunst_is_paused(home, desktop):
    assert presence.probe(home.env).do_not_disturb is False
    home.call(need("dunstctl"), "set-paused", "true")
    assert presence.probe(home.env).do_not_disturb is True


def test_x11_idle_time_grows_until_a_key_is_pressed(home, display):
    env = {"DISPLAY": display}
    eventually(lambda: (presence.probe(env).idle or 0) > 0.5)
    pressed = time.monotonic()
    home.call(need("xdotool"), "key", "shift", env=env)
    idle = eventually(lambda: presence.probe(env).idle)
    assert idle <= time.monotonic() - pressed + 0.01


@pytest.mark.parametrize("freeze", ["freeze_daemon", "freeze_bus"])
def test_one_hung_source_does_not_hide_the_others(home, desktop, freeze):
    getattr(desktop, freeze)()
    home.stand_in("gsettings", "sleep 600")
    helper(home, "loginctl", {"show-session 7 *": "LockedHint=yes\nIdleHint=no"})
    env = home.env | WAYLAND | {"XDG_CURRENT_DESKTOP": "GNOME", "XDG_SESSION_ID": "7"}
    assert presence.probe(env) == Presence(locked=True)


NOTIFICATIONS, MUTTER = "org.freedesktop.Notifications", "org.gnome.Mutter.IdleMonitor"
QUIET = Presence(do_not_disturb=True)


@pytest.mark.parametrize(
    ("name", "path", "call", "answer", "expected"),
    [
        ("org.gnome.ScreenSaver", "", ["GetActive"], ("b", True), Presence(locked=True)),
        ("org.freedesktop.ScreenSaver", "", ["GetActive"], ("b", False), Presence(locked=False)),
        (MUTTER, "/Core", ["GetIdletime"], ("t", 90_500), Presence(idle=90.5)),
        (NOTIFICATIONS, "", ["Get", NOTIFICATIONS, "Inhibited"], ("v", Variant("b", True)), QUIET),
        ("org.erikreider.swaync.cc", "", ["GetDnd"], ("b", True), QUIET),
    ],
)
def test_desktops_are_asked_on_the_bus(home, desktop, name, path, call, answer, expected):
    def reply(message):
        wanted = ("/" + name.replace(".", "/") + path, call)
        if (message.path, [message.member, *message.body]) == wanted:
            return Message.new_method_return(message, answer[0], [answer[1]])
        return None

    async def serve():
        bus = await MessageBus(desktop.address).connect()
        bus.add_message_handler(reply)
        await bus.request_name(name)
        try:
            return await asyncio.to_thread(presence.probe, home.env)
        finally:
            bus.disconnect()

    desktop.stop_daemon()
    assert asyncio.run(serve()) == expected


def test_gnome_hides_banners(home):
    helper(home, "gsettings", {"get org.gnome.desktop.notifications show-banners": "false"})
    assert presence.probe(WAYLAND | {"XDG_CURRENT_DESKTOP": "ubuntu:GNOME"}).do_not_disturb


def test_logind_says_something_only_when_a_hint_is_set(home):
    env = WAYLAND | {"XDG_SESSION_ID": "7"}
    helper(home, "loginctl", {"*": "LockedHint=no\nIdleHint=no\nIdleSinceHint=0"})
    assert presence.probe(env) == Presence()
    since = int((time.time() - 3600) * 1e6)
    helper(home, "loginctl", {"*": f"LockedHint=no\nIdleHint=yes\nIdleSinceHint={since}"})
    assert presence.probe(env).idle == pytest.approx(3600, abs=60)


def test_a_running_locker_locks_its_own_screen(home):
    Pty(home, program_named(home, "swaylock"), **WAYLAND).wait_for(b"ready")
    assert presence.probe(WAYLAND).locked
    assert presence.probe({"WAYLAND_DISPLAY": "wayland-other"}).locked is None


@pytest.mark.parametrize("locked", ["true", "false"])
def test_macos(home, monkeypatch, locked):
    monkeypatch.setattr(presence, "sys", SimpleNamespace(platform="darwin"))
    assert presence.probe({}) == Presence()
    root = f"<dict>\n\t<key>IOConsoleLocked</key>\n\t<{locked}/>\n</dict>"
    helper(home, "ioreg", {"-n Root *": root, "*IOHIDSystem": '  "HIDIdleTime" = 2500000000'})
    assert presence.probe({}) == Presence(locked == "true", 2.5)


@pytest.mark.parametrize(
    ("state", "locked", "quiet"), [(1, True, None), (4, False, True), (5, False, None)]
)
def test_windows_across_a_wrap_of_its_clock(monkeypatch, state, locked, quiet):
    def query(pointer):
        pointer.contents.value = state
        return 0

    def last_input(info):
        info[1] = 2**32 - 1000
        return info[0] == 8

    dll = SimpleNamespace(
        SHQueryUserNotificationState=query, GetLastInputInfo=last_input, GetTickCount=lambda: 500
    )
    monkeypatch.setattr(win32, "dlls", SimpleNamespace(shell32=dll, user32=dll, kernel32=dll))
    monkeypatch.setattr(presence, "sys", SimpleNamespace(platform="win32"))
    assert presence.probe({}) == Presence(locked, 1.5, quiet)
