import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent_notify.channels.expo import devices
from agent_notify.errors import UserError

A, B = "ExponentPushToken[a-_1]", "ExpoPushToken[b]"


def listed(home):
    return {device.name: device.token for device in devices.load(home.state).devices}


def test_a_token_is_kept_once_however_it_was_pasted(home):
    assert [devices.add(home.state, token) for token in (A, B, f" '{A}'\r\n")] == [
        "phone-1",
        "phone-2",
        "phone-1",
    ]
    devices.add(home.state, B, "設計")
    assert listed(home) == {"phone-1": A, "設計": B}
    assert os.name == "nt" or (home.state / devices.FILE).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("token", "name"),
    [("ExpoPushToken", ""), ("ExpoPushToken[]", ""), (B, "a\x1bb"), (B, B), (B, "mine")],
)
def test_a_bad_token_or_name_changes_nothing(home, token, name):
    devices.add(home.state, A, "mine")
    with pytest.raises(UserError):
        devices.add(home.state, token, name)
    assert listed(home) == {"mine": A}


def test_devices_added_at_the_same_time_are_all_kept(home):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: devices.add(home.state, f"ExpoPushToken[{n}]"), range(12)))
    assert len(listed(home)) == 12


@pytest.mark.parametrize(("text", "said"), [('{"version": 2}', "newer"), ("[]", "damaged")])
def test_a_newer_or_damaged_file_is_left_alone(home, text, said):
    path = home.write(home.state / devices.FILE, text)
    with pytest.raises(UserError, match=said):
        devices.add(home.state, A)
    assert path.read_text() == text
