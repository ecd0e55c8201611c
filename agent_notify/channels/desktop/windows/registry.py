"""What Windows must be told before it shows our toasts and passes on their clicks."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from agent_notify.channels.desktop.backend import click_command
from agent_notify.paths import APP
from agent_notify.system import windowless

assert sys.platform == "win32"

import winreg  # noqa: E402

ICON = Path(__file__).parents[1] / "icon.png"
SENDER = rf"Software\Classes\AppUserModelId\{APP}"
SCHEME = rf"Software\Classes\{APP}"
# Windows makes this one itself, on the first toast.
SETTINGS = rf"Software\Microsoft\Windows\CurrentVersion\Notifications\Settings\{APP}"


def register(state: Path) -> None:
    _write(SENDER, {"DisplayName": APP, "IconUri": str(ICON)})
    _write(SCHEME, {"": f"URL:{APP}", "URL Protocol": ""})
    _write(rf"{SCHEME}\shell\open\command", {"": _prepare_click(state)})


def unregister() -> None:
    for key in (SENDER, SCHEME, SETTINGS):
        with suppress(FileNotFoundError):
            _delete(key)


def _prepare_click(state: Path) -> str:
    """Return the command line that opens our URL."""
    line = subprocess.list2cmdline(windowless.command(click_command(state), state / "click.pyw"))
    # Any web page can open the URL, and a quote in it must not be able to add an option.
    return line.replace("%", "%%") + ' -- "%1"'


def _write(path: str, values: dict[str, str]) -> None:
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, path) as key:
        for name, value in values.items():
            winreg.SetValueEx(key, name, 0, winreg.REG_SZ, value)


def _delete(path: str) -> None:
    with winreg.OpenKey(winreg.HKEY_CURRENT_USER, path) as key:
        children = [winreg.EnumKey(key, index) for index in range(winreg.QueryInfoKey(key)[0])]
    for child in children:
        _delete(rf"{path}\{child}")
    winreg.DeleteKey(winreg.HKEY_CURRENT_USER, path)
