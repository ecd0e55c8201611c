import plistlib
import stat
import sys

import pytest

from agent_notify.channels.relay import code
from agent_notify.errors import UserError
from agent_notify.install import autostart
from agent_notify.store import pairings
from tests.terminals.stage import helper

BOX = code.new_pairing("box", "127.0.0.1:9/", "tk_secret", [])
CODE = code.write(BOX)
INVITE = ("relay", "invite", "box", "--server", "http://127.0.0.1:9")


def test_the_public_server_is_only_the_default():
    assert (code.PUBLIC_SERVER, BOX.server) == ("https://ntfy.sh", "https://127.0.0.1:9")


@pytest.mark.parametrize(
    "text", [CODE, f'\ufeff"{CODE}"\r\n', f"  {CODE[:70]}\n  {CODE[70:]}\n", f"CODE={CODE}"]
)
def test_a_code_is_read_as_people_paste_it(text):
    assert code.read(text) == BOX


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


def test_a_code_among_the_arguments_is_refused_unrepeated(home):
    done = home.run("relay", "join", CODE)
    assert done.returncode == 2 and CODE[30:40] not in done.stderr


@pytest.mark.parametrize(
    ("name", "server"), [("a b", "x"), ("", "x"), ("a", "ftp://x"), ("a", "https://me:pw@x")]
)
def test_a_bad_name_or_server_is_refused(name, server):
    with pytest.raises(UserError):
        code.new_pairing(name, server, "", [])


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
