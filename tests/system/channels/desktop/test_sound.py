import asyncio
import os
from base64 import b64decode
from types import SimpleNamespace

import pytest

from agent_notify.channels.desktop import sound
from agent_notify.core.settings import Desktop
from tests.rig import eventually


@pytest.fixture
def system(monkeypatch):
    system = SimpleNamespace(platform="linux")
    monkeypatch.setattr(sound, "sys", system)
    monkeypatch.setattr(sound.powershell, "in_wsl", lambda: False)
    return system


@pytest.fixture
def theme(home):
    os.environ["XDG_DATA_DIRS"] = f"/nowhere:{home.path}"
    return str(home.write("sounds/freedesktop/stereo/message-new-instant.oga", ""))


@pytest.fixture
def play(home, system, theme):
    """Plays to stand-in players, and returns their command lines."""

    def play(kind="finished", failing=(), **settings):
        log = home.write("played", "")
        for name in ("paplay", "pw-play", "ffplay", "afplay"):
            record = f'(IFS="|"; echo "{name}|$*") >>{log}'
            home.stand_in(name, f"{record}; exit {int(name in failing)}")
        asyncio.run(sound.play(Desktop(**settings), kind))
        return [line.split("|") for line in log.read_text().splitlines()]

    return play


@pytest.mark.parametrize(
    "settings", [{}, {"sound": True, "volume": 0.0}, {"sound": {"approval": True}}]
)
def test_silence_unless_asked(play, settings):
    assert play(**settings) == []


def test_the_systems_sound_at_the_volume(play, theme):
    assert play(sound=True, volume=0.5) == [["paplay", "--volume=32768", theme]]


def test_each_kind_has_its_file(home, play):
    files = {"approval": "~/it's $(x).wav", "failed": "-v.wav"}
    in_home = home.write("it's $(x).wav", "")
    beside_settings = home.write(home.settings_file.with_name("-v.wav"), "")
    assert play("approval", sound=files)[0][-1] == str(in_home)
    assert play("failed", sound=files)[0][-1] == str(beside_settings)


def test_a_missing_file_gives_way_to_the_systems_sound(play, theme):
    assert play(sound="~/gone.wav")[0][-1] == theme


def test_the_next_player_follows_one_that_fails(play, theme):
    played = play(sound=True, volume=0.25, failing=["paplay"])
    assert played[1:] == [["pw-play", "--volume=0.25", theme]]


def test_macos_uses_afplay(play, system):
    system.platform = "darwin"
    expected = ["afplay", "-v", "0.50", "/System/Library/Sounds/Glass.aiff"]
    assert play(sound=True, volume=0.5) == [expected]


def test_windows_gets_the_file_as_data(home, play, system):
    system.platform, file = "win32", home.write("it’s.mp3", "")
    home.stand_in("powershell.exe", f'echo "$4" >{home.root}/script; cat >{home.root}/text')
    assert play(sound=str(file), volume=0.5) == []
    assert "Volume = 0.50" in b64decode((home.root / "script").read_text()).decode("utf-16-le")
    assert b64decode((home.root / "text").read_text()).decode() == str(file)


def test_a_player_that_goes_on_is_killed_with_its_children(home, system, theme, monkeypatch):
    monkeypatch.setattr(sound, "LONGEST", 0.5)
    home.stand_in("paplay", f"sleep 600 & : >{home.root}/started; wait")
    asyncio.run(sound.play(Desktop(sound=True), "finished"))
    assert (home.root / "started").exists()
    eventually(lambda: not home.processes())
