"""What Windows must be told before it shows our toasts and passes on their clicks."""

import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from agent_notify import files
from agent_notify.channels.desktop.backend import click_command
from agent_notify.paths import APP

assert sys.platform == "win32"

import winreg  # noqa: E402

ICON = Path(__file__).parents[1] / "icon.png"
SENDER = rf"Software\Classes\AppUserModelId\{APP}"
SCHEME = rf"Software\Classes\{APP}"
# Windows makes this one itself, on the first toast.
SETTINGS = rf"Software\Microsoft\Windows\CurrentVersion\Notifications\Settings\{APP}"
_writing = threading.Lock()
CLICK_SCRIPT = "click.pyw"
_RUN_WITHOUT_A_CONSOLE = """\
# Windows runs this file of agent-notify's when you click a toast.
import subprocess, sys
subprocess.run({!a} + sys.argv[1:], creationflags=subprocess.CREATE_NO_WINDOW)
"""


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
    command = click_command(state)
    # A virtual environment's own pythonw.exe can open a console, as uv's does.
    windowless = Path(sys.base_prefix, "pythonw.exe")
    if windowless.exists():
        script, text = state / CLICK_SCRIPT, _RUN_WITHOUT_A_CONSOLE.format(command).encode()
        with _writing:
            if not script.exists() or script.read_bytes() != text:
                files.make_private_folder(state)
                files.write_atomically(script, text)
        command = [str(windowless), "-I", str(script)]
    line = subprocess.list2cmdline(command)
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
