"""Sound, by the system's own player: many notification daemons play nothing themselves."""

import asyncio
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from agent_notify import paths
from agent_notify.channels.desktop.windows import powershell
from agent_notify.core.checks import Check
from agent_notify.core.settings import Desktop
from agent_notify.system import programs

LONGEST = 10.0

_FREEDESKTOP = "sounds/freedesktop/stereo/message-new-instant.oga"
_MACOS = "/System/Library/Sounds/Glass.aiff"
# Unlike winsound, MediaPlayer has a volume and reads more than WAV.
_WINDOWS_PLAYER = """
if (-not $text) { $text = "$env:SystemRoot\\Media\\Windows Notify System Generic.wav" }
Add-Type -AssemblyName PresentationCore
$player = New-Object System.Windows.Media.MediaPlayer
$player.Open([Uri]$text)
for ($i = 0; $i -lt 40 -and -not $player.NaturalDuration.HasTimeSpan; $i++) {
    Start-Sleep -Milliseconds 50
}
$player.Volume = VOLUME
$player.Play()
Start-Sleep -Milliseconds ([Math]::Min($player.NaturalDuration.TimeSpan.TotalMilliseconds, 9000))
"""


async def play(settings: Desktop, kind: str) -> None:
    """Play this kind's sound, if it has one, for at most LONGEST seconds. Never raises."""
    sound = settings.sound.get(kind, False) if isinstance(settings.sound, dict) else settings.sound
    if not sound or not settings.volume:
        return
    with suppress(OSError):
        async with asyncio.timeout(LONGEST):
            await _play(None if sound is True else _file(sound), settings.volume)


def checks(settings: Desktop) -> list[Check]:
    """What would keep the sounds that are switched on from being heard."""
    sounds = settings.sound.values() if isinstance(settings.sound, dict) else [settings.sound]
    wanted = [sound for sound in dict.fromkeys(sounds) if sound]
    missing = [sound for sound in wanted if isinstance(sound, str) and not _file(sound)]
    fix = "Set the path again with `agent-notify config set`."
    found = [
        Check("desktop", "sound", "note", f"There is no file {each}.", fix) for each in missing
    ]
    if not wanted or sys.platform in ("darwin", "win32") or powershell.in_wsl():
        return found
    if not any(map(shutil.which, ("paplay", "pw-play", "ffplay"))):
        fix = "Install paplay (pulseaudio-utils), pw-play (pipewire-bin) or ffplay (ffmpeg)."
        found.append(Check("desktop", "sound", "broken", "No sound player is installed.", fix))
    if (True in wanted or missing) and not _theme_sound():
        fix = "Install sound-theme-freedesktop, or set desktop.sound to a file."
        found.append(Check("desktop", "sound", "broken", "No sound theme is installed.", fix))
    return found or [Check("desktop", "sound", "ok", "There is a player, and a sound to play.")]


def _file(setting: str) -> str | None:
    """A file that has gone gives way to the system's sound, as silence would be a missed alert."""
    path = Path(paths.settings_file()).parent / os.path.expanduser(setting)
    return str(path) if os.path.isfile(path) else None


async def _play(file: str | None, volume: float) -> None:
    for command in _players(file, volume):
        with suppress(OSError):
            if (await programs.run_async(*command, within=LONGEST))[0] == 0:
                return
    if (sys.platform == "win32" or powershell.in_wsl()) and (shell := await powershell.find()):
        path = await powershell.wslpath("-w", file) if file else ""
        script = _WINDOWS_PLAYER.replace("VOLUME", f"{volume:.2f}")
        await powershell.run(shell, script, path, within=LONGEST)


def _players(file: str | None, volume: float) -> list[list[str]]:
    """In the order to try them: a player fails at once when its sound server is not running."""
    if sys.platform == "darwin":
        return [["afplay", "-v", f"{volume:.2f}", file or _MACOS]]
    if sys.platform == "win32" or not (file := file or _theme_sound()):
        return []
    return [
        ["paplay", f"--volume={round(volume * 65536)}", file],
        # pw-play reads the number with the locale's decimal mark.
        ["env", "LC_ALL=C", "pw-play", f"--volume={volume:.2f}", file],
        ["ffplay", "-nodisp", "-autoexit", "-volume", str(round(volume * 100)), file],
    ]


def _theme_sound() -> str | None:
    folders = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
    files = (f"{folder}/{_FREEDESKTOP}" for folder in folders.split(":"))
    return next(filter(os.path.isfile, files), None)
