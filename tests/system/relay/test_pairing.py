import plistlib
import stat
import sys
from dataclasses import replace

import pytest

from agent_notify.relay import autostart, code, pairings
from tests.rig.stage import helper
from tests.unit.relay.test_pairing import BOX, CODE

INVITE = ("relay", "invite", "box", "--server", "http://127.0.0.1:9")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a relay code"),
        (CODE[:-30], "damaged or cut short"),
        (CODE[:40] + CODE[41:], "damaged or cut short"),
        (CODE.replace("relay-1.", "relay-2."), "newer"),
        (CODE * 100, "too long"),
    ],
    ids=["empty", "cut", "changed", "newer", "long"],
)
def test_a_bad_code_gets_a_clear_error_that_repeats_none_of_it(home, text, cause):
    done = home.run("relay", "join", input=text)
    assert done.returncode == 1 and cause in done.stderr and CODE[30:40] not in done.stderr
    assert pairings.load(home.state).desktop is None


@pytest.mark.parametrize(
    ("field", "value", "part"),
    [
        ("key", "not hex", "key"),
        ("key", "ab" * 31, "key"),
        ("key", "", "key"),
        ("name", "a\nb", "name"),
        ("machine", "a.b", "machine id"),
        ("server", "file:///etc", "server"),
        ("up", "a/b", "topic"),
        ("down", "", "topic"),
        ("token", "tk\né", "token"),
    ],
)
def test_a_whole_code_with_a_bad_part_is_refused_and_the_pairing_stays(home, field, value, part):
    with pairings.editing(home.state) as current:
        current.desktop = BOX
    done = home.run("relay", "join", input=code.write(replace(BOX, **{field: value})))
    assert done.returncode == 1 and f"its {part} cannot be used" in done.stderr
    assert pairings.load(home.state).desktop == BOX


def test_a_bad_key_that_was_stored_is_named_as_the_cause(home):
    with pairings.editing(home.state) as current:
        current.desktop = replace(BOX, key="not hex")
    assert "key is damaged" in home.run("send", "Hello").stdout
    assert home.run("relay", "leave").returncode == 0


def test_a_code_among_the_arguments_is_refused_unrepeated(home):
    done = home.run("relay", "join", CODE)
    assert done.returncode == 2 and CODE[30:40] not in done.stderr


def test_invite_prints_only_the_code_and_remove_undoes_it(home):
    first, second = (code.read(home.run(*INVITE).stdout) for _ in range(2))
    assert pairings.load(home.state).machines == [second] and first.key != second.key
    assert stat.S_IMODE((home.state / "relay.json").stat().st_mode) == 0o600
    assert autostart.is_there()
    home.run("remove")
    assert not autostart.is_there() and not pairings.load(home.state).machines


def test_with_systemd_it_is_a_user_service(home):
    calls = helper(home, "systemctl", {"*": ""})
    unit = autostart.add('/a "b"/100%$x', home.state)
    with open(unit) as file:
        assert f'ExecStart="/a \\"b\\"/100%%$$x" "listen" "{home.state}"\n' in file.read()
    autostart.remove()
    assert [call[1] for call in calls()][-2:] == ["enable", "disable"]
    assert not (home.path / ".config").exists()


def test_on_macos_it_is_a_launch_agent(home, monkeypatch):
    calls = helper(home, "launchctl", {"*": ""})
    monkeypatch.setattr(sys, "platform", "darwin")
    with open(autostart.add("/bin/agent-notify", home.state), "rb") as file:
        job = plistlib.load(file)
    assert job["ProgramArguments"] == ["/bin/agent-notify", "listen", str(home.state)]
    autostart.remove()
    assert [call[0] for call in calls()] == ["bootstrap", "bootout"] and not autostart.is_there()
