import asyncio
import os
import subprocess
import sys
from dataclasses import replace
from urllib.parse import unquote, urlsplit

import pytest
from desktop_notifier.backends.dbus import DBusDesktopNotifier

from agent_notify.channels.desktop.linux import dbus, entry, hints
from agent_notify.core.events import BLOCKED, KINDS
from agent_notify.core.notices import CATEGORIES
from agent_notify.text import clean
from tests.rig import eventually, need
from tests.rig.desktop import checks

TOKEN = "0123456789abcdef" * 2

_WITHDRAW = """
import asyncio, pathlib, sys
from agent_notify.channels import desktop
asyncio.run(desktop.connect(pathlib.Path(), print).withdraw(sys.argv[1]))
"""


@pytest.fixture
def sender(desktop, new_sender):
    return new_sender()


def verdict(outcome):
    return outcome.status, outcome.reason, outcome.retry_after is not None


def strangers_banner(home):
    assert home.call(need("notify-send"), "Stranger").returncode == 0


def test_a_banner_is_silent_and_has_our_name_and_icon(desktop, sender):
    assert sender.send("✅ Codex finished", "設計🚀 · main").status == "submitted"
    [banner] = desktop.wait_for(1)
    assert (banner.title, banner.body) == ("✅ Codex finished", "設計🚀 · main")
    assert (banner.app, banner.hints) == ("agent-notify", {"urgency": 1})
    with open(unquote(urlsplit(banner.icon).path), "rb") as icon:
        assert icon.read(4) == b"\x89PNG"


def test_only_blocked_kinds_stay_and_none_pierces_do_not_disturb(desktop, sender):
    for kind in (*KINDS, *CATEGORIES):
        sender.send(kind, kind=kind)
    desktop.wait_for(len(KINDS + CATEGORIES))
    assert {banner.title for banner in desktop.shown if banner.timeout == 0} == set(BLOCKED)
    assert {banner.timeout for banner in desktop.shown} == {0, -1}
    assert {banner.hints["urgency"] for banner in desktop.shown} == {1}


def test_markup_is_escaped_in_the_body_alone(desktop, sender):
    sender.send("a<b & c", "Vec<String> &amp; <b>it's</b>")
    [banner] = desktop.wait_for(1)
    assert banner.title == "a<b & c"
    assert banner.body == "Vec&lt;String&gt; &amp;amp; &lt;b&gt;it's&lt;/b&gt;"


def test_a_daemon_without_markup_gets_the_body_as_it_is(home, desktop, sender):
    home.write(".config/dunst/dunstrc", "[global]\nmarkup = no\n")
    desktop.restart_daemon()
    sender.send(body="a<b & c")
    assert [banner.body for banner in desktop.wait_for(1)] == ["a<b & c"]


@pytest.mark.parametrize("text", ["a\0b", "a\ud83db"], ids=["nul", "surrogate"])
def test_text_that_the_bus_forbids_is_no_success_and_shows_once_cleaned(desktop, sender, text):
    assert sender.send(body=text).status != "submitted"
    assert eventually(lambda: sender.ready() is None)
    assert sender.send(body=clean(text)).status == "submitted"
    assert [banner.body for banner in desktop.wait_for(1)] == ["ab"]


def test_ten_at_once_each_get_their_own_banner(desktop, sender):
    async def all_ten():
        return await asyncio.gather(*(sender.sending(str(n)) for n in range(10)))

    outcomes = sender.run(all_ten())
    for n in (2, 7):
        sender.withdraw(outcomes[n].handle)
    eventually(lambda: sorted(banner.title for banner in desktop.showing) == list("01345689"))


def test_a_click_gives_the_token(desktop, sender):
    sender.send(token=TOKEN)
    assert sender.run(sender.backend.can_click())
    assert sender.backend.showing()
    desktop.click()
    assert eventually(lambda: sender.sees(lambda: sender.clicks)) == [TOKEN]
    assert not sender.backend.showing()


def test_a_banner_needs_us_only_while_it_can_be_clicked(home, desktop, sender):
    sender.send(clickable=False)
    assert not sender.backend.showing()
    sender.withdraw(sender.send().handle)
    assert not sender.backend.showing()
    for end in (lambda: home.call(need("dunstctl"), "close-all"), desktop.stop_daemon):
        sender.send()
        assert sender.backend.showing()
        end()
        eventually(lambda: not sender.sees(sender.backend.showing))


def test_a_token_can_be_shown_again(desktop, sender):
    sender.withdraw(sender.send(token=TOKEN).handle)
    assert sender.send("Again", token=TOKEN).status == "submitted"
    eventually(lambda: [banner.title for banner in desktop.showing] == ["Again"])


def test_another_process_withdraws_it(home, desktop, sender):
    handle = sender.send(kind="approval").handle
    assert desktop.wait_for(1) == desktop.showing
    assert home.call(sys.executable, "-c", _WITHDRAW, handle).returncode == 0
    eventually(lambda: not desktop.showing)


@pytest.mark.parametrize("restart", ["restart_daemon", "restart_bus"])
def test_after_a_restart_a_strangers_banner_is_not_ours(home, desktop, sender, new_sender, restart):
    handle = sender.send().handle
    assert len(desktop.wait_for(1)) == 1
    getattr(desktop, restart)()
    strangers_banner(home)
    ours, strangers = desktop.wait_for(2)
    assert ours.id == strangers.id
    sender.withdraw(handle)
    new_sender().withdraw(handle)
    assert sender.send("Next").status == "submitted"
    desktop.wait_for(3)
    assert [banner.title for banner in desktop.showing] == ["Stranger", "Next"]


def test_after_a_restart_a_strangers_click_is_not_ours(home, desktop, sender):
    sender.send()
    desktop.restart_daemon()
    stranger = home.spawn(need("notify-send"), "-A", "default=Go", "Hi", stdout=subprocess.DEVNULL)
    desktop.wait_for(2)
    desktop.click()
    stranger.wait()
    assert sender.ready() is None
    assert sender.clicks == []


@pytest.mark.parametrize("handle", ["", "dbus ", "dbus a b c", "toast " + TOKEN])
def test_a_handle_that_is_not_ours_closes_nothing(desktop, sender, handle):
    sender.send()
    sender.withdraw(handle)
    assert desktop.closed == []


def test_no_address_is_no_desktop(new_sender):
    assert verdict(new_sender().send()) == ("rejected", "no_desktop", False)


@pytest.mark.parametrize("address", ["unix:path={root}/gone", "nonsense", "autolaunch:"])
def test_a_dead_address_is_no_bus(home, new_sender, address):
    os.environ["DBUS_SESSION_BUS_ADDRESS"] = address.format(root=home.root)
    assert verdict(new_sender().send()) == ("rejected", "no_bus", True)


def test_the_bus_is_found_in_the_runtime_folder(home, desktop, new_sender):
    (home.root / "run/bus").symlink_to(os.environ.pop("DBUS_SESSION_BUS_ADDRESS").split("=")[1])
    assert new_sender().send().status == "submitted"


def test_an_absent_daemon_is_a_rejection_until_it_comes(desktop, sender):
    desktop.stop_daemon()
    assert verdict(sender.send()) == ("rejected", "no_daemon", True)
    desktop.start_daemon()
    assert sender.send().status == "submitted"


def test_a_daemon_that_went_after_the_probe_is_a_rejection(desktop, sender):
    assert sender.ready() is None
    desktop.stop_daemon()
    assert verdict(sender.run(sender.show())) == ("rejected", "no_daemon", True)


def test_the_bus_starts_a_daemon_that_is_not_yet_running(home, desktop, new_sender):
    start = f"{need('env')} DISPLAY={desktop.display} {need('dunst')}"
    service = f"[D-BUS Service]\nName=org.freedesktop.Notifications\nExec={start}\n"
    home.write(desktop.service_folder / "dunst.service", service)
    desktop.stop_bus()
    desktop.close()
    desktop.start_bus()
    sender = new_sender()
    eventually(lambda: sender.ready() is None)
    assert sender.send().status == "submitted"
    assert len(desktop.wait_for(1)) == 1


@pytest.mark.parametrize("part", ["daemon", "bus"])
@pytest.mark.parametrize("earlier", [0, 1])
def test_nothing_is_sent_while_frozen(desktop, sender, monkeypatch, part, earlier):
    for _ in range(earlier):
        sender.send()
    getattr(desktop, f"freeze_{part}")()
    with monkeypatch.context() as patch:
        patch.setattr(dbus, "READY_WITHIN", 0.2)
        assert verdict(sender.send()) == ("rejected", "unresponsive", True)
    getattr(desktop, f"resume_{part}")()
    assert sender.send().status == "submitted"
    assert len(desktop.wait_for(earlier + 1)) == earlier + 1


def test_a_freeze_after_the_probe_is_unknown(desktop, sender, monkeypatch):
    monkeypatch.setattr(dbus, "SHOW_WITHIN", 0.2)
    assert sender.ready() is None
    desktop.freeze_daemon()
    assert verdict(sender.run(sender.show())) == ("unknown", "no_answer", False)
    desktop.resume_daemon()
    assert len(desktop.wait_for(1)) == 1


def test_a_slow_daemon_is_asked_once_to_close_a_banner(desktop, sender, monkeypatch):
    handle = sender.send().handle
    monkeypatch.setattr(dbus, "READY_WITHIN", 0.2)
    desktop.freeze_daemon()
    assert not any(sender.run(sender.backend.withdraw(handle)) for _ in range(3))
    desktop.resume_daemon()
    eventually(lambda: sender.run(sender.backend.withdraw(handle)) and not desktop.showing)
    assert desktop.closed == [desktop.shown[0].id]


def test_a_daemon_that_dies_holding_the_banner_is_unknown(desktop, sender):
    async def die_meanwhile():
        asyncio.get_running_loop().call_later(0.3, desktop.daemon.kill)
        return await sender.show()

    assert sender.ready() is None
    desktop.freeze_daemon()
    assert sender.run(die_meanwhile()).status == "unknown"


def test_doctor_names_the_daemon_or_the_fix(home, desktop):
    backend, daemon, click = checks(home.state)
    assert "a middle click goes to the terminal" in click.detail
    assert (backend.detail, daemon.status, daemon.detail[:6]) == ("dbus", "ok", "dunst ")
    desktop.stop_daemon()
    _, daemon = checks(home.state)
    assert (daemon.status, daemon.fix) == ("broken", "Start one, such as dunst or mako.")
    assert desktop.shown == []


def test_doctor_takes_no_desktop_for_no_fault(home):
    assert [check.status for check in checks(home.state)] == ["note"]


@pytest.mark.parametrize(
    ("daemon", "clickable", "is_wait", "expected"),
    [
        ("dunst", True, True, set()),
        ("gnome-shell", True, True, {"image-path", "desktop-entry"}),
        ("gnome-shell", False, False, {"image-path"}),
        ("Plasma", True, True, {"desktop-entry", "resident"}),
        ("Plasma", True, False, {"desktop-entry"}),
    ],
)
def test_each_daemon_gets_only_the_hints_it_needs(home, daemon, clickable, is_wait, expected):
    home.write(entry.path(), entry.text())
    assert hints.for_banner(daemon, clickable, is_wait).keys() == expected


def test_every_banner_is_posted_by_desktop_notifier(desktop, sender, monkeypatch):
    post = DBusDesktopNotifier._send

    def post_with_a_mark(notifier, notification):
        return post(notifier, replace(notification, title="Through the library"))

    monkeypatch.setattr(DBusDesktopNotifier, "_send", post_with_a_mark)
    assert sender.send().status == "submitted"
    assert [banner.title for banner in desktop.wait_for(1)] == ["Through the library"]


def test_only_a_banner_that_leads_somewhere_has_a_labelled_action(desktop, sender):
    for clickable in (True, False):
        sender.send(str(clickable), clickable=clickable)
    assert [each.actions for each in desktop.wait_for(2)] == [["default", "Go to terminal"], []]
