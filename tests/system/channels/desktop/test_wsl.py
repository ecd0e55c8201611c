"""Contract tests: a stand-in takes the place of powershell.exe."""

import os
from base64 import b64decode
from xml.etree import ElementTree

import pytest

from agent_notify.channels.desktop.windows import wsl
from tests.rig import eventually
from tests.rig.desktop import checks

TOKEN = "0123456789abcdef" * 2
HOSTILE = 'it\'s it’s $(touch x) a<b & c "設計🚀"'


@pytest.fixture(autouse=True)
def in_wsl(home):
    os.environ |= {"WSL_DISTRO_NAME": "Debian", "SYSTEMROOT": str(home.root / "c/Windows")}
    home.stand_in("wslpath", "exit 1")


def script(call):
    assert call["args"][:3] == ["-NoProfile", "-NonInteractive", "-EncodedCommand"]
    return b64decode(call["args"][3]).decode("utf-16-le")


def toast(call):
    tag, _, xml = b64decode(call["stdin"]).decode().partition(" ")
    return tag, ElementTree.fromstring(xml)


def test_text_reaches_the_toast_and_never_the_script(recorder, new_sender):
    calls, sender = recorder("powershell.exe"), new_sender()
    assert sender.send(HOSTILE, "</text>", "approval", TOKEN).status == "submitted"
    sender.send()
    blocked, finished = calls()
    assert script(blocked) == script(finished)
    tag, xml = toast(blocked)
    assert (tag, [text.text for text in xml.iter("text")]) == (TOKEN, [HOSTILE, "</text>"])
    assert xml.find("audio").get("silent") == "true"
    assert (xml.get("duration"), toast(finished)[1].get("duration")) == ("long", "short")
    assert xml.get("launch") == ""
    assert not sender.run(sender.backend.can_click())


def test_a_later_worker_withdraws_it(recorder, new_sender):
    calls = recorder("powershell.exe")
    new_sender().withdraw(new_sender().send(token=TOKEN).handle)
    assert "History.Remove($text" in script(calls()[1])
    assert b64decode(calls()[1]["stdin"]).decode() == TOKEN


@pytest.mark.parametrize("drive", ["c", "mounted elsewhere"])
def test_powershell_off_path_is_found_by_its_full_path(home, recorder, new_sender, drive):
    calls = recorder("powershell.exe")
    moved = home.root / drive / "Windows/System32/WindowsPowerShell/v1.0/powershell.exe"
    os.renames(home.bin / "powershell.exe", moved)
    if drive != "c":
        home.stand_in("wslpath", f"echo '{moved}'")
    assert new_sender().send().status == "submitted"
    assert len(calls()) == 1


@pytest.mark.parametrize("powershell", [None, b"MZ\0\0", b"#!/bin/sh\nexit 1\n"])
def test_where_powershell_cannot_run_the_bus_is_next(home, desktop, new_sender, powershell):
    if powershell:
        home.stand_in("powershell.exe", "").write_bytes(powershell)
    sender = new_sender()
    outcome = sender.send()
    assert (outcome.status, len(desktop.wait_for(1))) == ("submitted", 1)
    sender.withdraw(outcome.handle)
    eventually(lambda: not desktop.showing)


def test_with_no_bus_either_there_is_no_desktop(recorder, new_sender):
    recorder("powershell.exe", "sys.exit(1)")
    assert new_sender().send()[:2] == ("rejected", "no_desktop")


@pytest.mark.parametrize(
    ("then", "status", "reason"),
    [
        ("sys.exit(3)", "rejected", "not_authorised"),
        ("sys.exit(4)", "rejected", "refused"),
        ("os.kill(os.getpid(), 9)", "unknown", "no_answer"),
    ],
)
def test_a_powershell_that_ran_has_the_last_word(
    desktop, recorder, new_sender, then, status, reason
):
    recorder("powershell.exe", then)
    assert new_sender().send()[:2] == (status, reason)
    assert desktop.shown == []


def test_a_hung_powershell_is_unknown_and_killed(home, recorder, new_sender, monkeypatch):
    monkeypatch.setattr(wsl, "SHOW_WITHIN", 0.3)
    recorder("powershell.exe", "signal.pause()")
    outcome = new_sender().send(token=TOKEN)
    assert (outcome.status, outcome.handle) == ("unknown", f"wsl {TOKEN}")
    assert home.processes() == []


@pytest.mark.parametrize(("code", "status"), [(0, "ok"), (1, "note"), (3, "broken")])
def test_doctor_asks_windows_and_shows_nothing(home, recorder, code, status):
    calls = recorder("powershell.exe", f"sys.exit({code})")
    assert [check.status for check in checks(home.state)] == ["ok", status]
    assert ".Show(" not in script(calls()[0])
