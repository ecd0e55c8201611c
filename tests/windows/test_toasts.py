"""The Windows backend, on a real registry and a stand-in for WinRT."""

import asyncio
import winreg
from importlib import import_module
from xml.etree import ElementTree

import pytest

from agent_notify.channels import desktop
from agent_notify.channels.desktop.windows import native, registry
from agent_notify.channels.desktop.windows.toast import xml as toast_xml
from agent_notify.core.notices import Alert
from agent_notify.core.offers import Button
from tests.rig import eventually
from tests.rig.desktop import checks
from tests.windows import winrt_stand_in

TOKEN = "0123456789abcdef" * 2
MESSAGE = Alert("a<b & c 設計🚀", "</text>", "approval", TOKEN)


@pytest.fixture
def send(home, winrt):
    async def send(clickable):
        backend = desktop.connect(home.state, print)
        return await backend.ready() or await backend.show(MESSAGE, clickable)

    return lambda clickable=True: asyncio.run(send(clickable))


def value(path, name):
    with winreg.OpenKey(winreg.HKEY_CURRENT_USER, path) as key:
        return winreg.QueryValueEx(key, name)[0]


def test_the_stand_in_has_only_names_that_winrt_has():
    real = {}
    for module in winrt_stand_in.MODULES:
        namespace = import_module(module)
        real |= {name: getattr(namespace, name) for name in dir(namespace)}
    starts = ("Toast", "Xml", "Notification", "Core")
    names = [name for name in vars(winrt_stand_in) if name.startswith(starts)]
    assert len(names) == 13
    for name in names:
        members = dir(real[name]) + dir(type(real[name]))  # Its class holds the static ones.
        for member in vars(getattr(winrt_stand_in, name)):
            assert member.startswith("_") or member in members, (name, member)


def test_a_toast_has_its_text_and_opens_our_url(centre, send):
    assert send().status == "submitted"
    [toast] = centre.shown
    xml = ElementTree.fromstring(toast["xml"])
    assert [text.text for text in xml.iter("text")] == [MESSAGE.title, MESSAGE.body]
    assert (xml.get("activationType"), xml.get("launch")) == ("protocol", f"agent-notify:{TOKEN}")
    assert value(rf"Software\Classes\AppUserModelId\{toast['app']}", "DisplayName")
    assert value(registry.SCHEME, "URL Protocol") == ""
    with open(value(registry.SENDER, "IconUri"), "rb") as icon:
        assert icon.read(4) == b"\x89PNG"


def test_a_toast_that_leads_nowhere_opens_nothing(centre, send):
    send(clickable=False)
    assert ElementTree.fromstring(centre.shown[0]["xml"]).get("launch") == ""


def test_a_later_worker_withdraws_it(home, centre, send):
    asyncio.run(desktop.connect(home.state, print).withdraw(send().handle))
    shown, removed = ([call[key] for key in ("app", "group", "tag")] for call in centre.calls)
    assert shown == removed


@pytest.mark.parametrize(
    ("state", "status", "reason"),
    [
        ("new", "submitted", "accepted"),
        ("off", "rejected", "not_authorised"),
        ("new off", "rejected", "not_authorised"),
        ("refusing", "rejected", "refused"),
        ("failing", "rejected", "refused"),
    ],
)
def test_the_outcome_is_what_windows_said(centre, send, state, status, reason):
    centre.behave(*state.split())
    assert send()[:2] == (status, reason)
    assert len(centre.shown) == (status == "submitted")


def test_a_late_toast_is_unknown_and_can_be_withdrawn(centre, send, monkeypatch):
    monkeypatch.setattr(native, "SHOW_WITHIN", 0.2)
    centre.behave("hung")
    outcome = send()
    centre.stop_behaving("hung")
    assert (outcome.status, outcome.handle) == ("unknown", f"toast {TOKEN}")
    eventually(lambda: centre.shown)


def test_doctor_tells_that_toasts_are_off_and_registers_nothing(home, centre, send):
    assert [check.status for check in checks(home.state)] == ["ok", "ok"]
    centre.behave("off")
    assert [check.status for check in checks(home.state)] == ["ok", "broken"]
    with pytest.raises(FileNotFoundError):
        value(registry.SENDER, "DisplayName")


def test_unregister_takes_our_keys_and_toasts_and_no_others(home, centre, send):
    send()
    neighbour = r"Software\Classes\AppUserModelId\agent-notify-test-neighbour"
    for path in (registry.SETTINGS, neighbour):
        winreg.CreateKey(winreg.HKEY_CURRENT_USER, path).Close()
    desktop.unregister(home.state)
    winreg.DeleteKey(winreg.HKEY_CURRENT_USER, neighbour)
    assert centre.calls[-1]["call"] == "clear"
    for path in (registry.SENDER, registry.SCHEME, registry.SETTINGS):
        with pytest.raises(FileNotFoundError):
            winreg.OpenKey(winreg.HKEY_CURRENT_USER, path)


def test_a_button_opens_our_url_with_its_own_token():
    alert = MESSAGE._replace(buttons=(Button('"<Deny>', "b" * 32),))
    [action] = ElementTree.fromstring(toast_xml(alert, True)).iter("action")
    assert (action.get("content"), action.get("arguments")) == (
        '"<Deny>',
        f"agent-notify:{'b' * 32}",
    )
