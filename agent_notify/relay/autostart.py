"""`listen` keeps a paired desktop's worker up. The system is made to start it at each login."""

import os
import plistlib
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from agent_notify import paths
from agent_notify.errors import UserError
from agent_notify.relay import pairings
from agent_notify.spool import origin
from agent_notify.spool.records import Spool
from agent_notify.system import windowless
from agent_notify.system.programs import succeeds

LOOK_EVERY = 15.0
NAME = f"{paths.APP}-relay"
RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"
_UNIT = """[Unit]
Description=agent-notify: listens for the waits of paired machines

[Service]
ExecStart={}
Restart=on-failure
RestartSec=10
# The worker also serves this machine's own sessions.
KillMode=process

[Install]
WantedBy=default.target
"""
_ENTRY = """[Desktop Entry]
Type=Application
Name=agent-notify relay
Exec={}
NoDisplay=true
"""


def add(program: str, state: Path) -> str:
    """Return where it was put. Raises UserError."""
    command = [program, "listen", str(state)]
    if sys.platform == "win32":
        import winreg

        line = subprocess.list2cmdline(windowless.command(command, state / "listen.pyw"))
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key:
            winreg.SetValueEx(key, NAME, 0, winreg.REG_SZ, line)
        return rf"HKEY_CURRENT_USER\{RUN_KEY}"
    if sys.platform == "darwin":
        job = {"Label": f"local.{NAME}", "ProgramArguments": command, "RunAtLoad": True}
        job |= {"KeepAlive": {"SuccessfulExit": False}, "AbandonProcessGroup": True}
        _write(_launch_agent(), plistlib.dumps(job).decode())
        succeeds("launchctl", "bootstrap", f"gui/{os.getuid()}", str(_launch_agent()))
        return str(_launch_agent())
    if _has_systemd():
        _write(_unit(), _UNIT.format(" ".join(map(_unit_word, command))))
        succeeds("systemctl", "--user", "daemon-reload")
        if succeeds("systemctl", "--user", "enable", "--now", _unit().name):
            _delete(_entry())
            return str(_unit())
        _delete(_unit())
    _write(_entry(), _ENTRY.format(" ".join(map(_entry_word, command))))
    return str(_entry())


def remove() -> None:
    if sys.platform == "win32":
        import winreg

        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key, suppress(OSError):
            winreg.DeleteValue(key, NAME)
        return
    if _launch_agent().exists():
        succeeds("launchctl", "bootout", f"gui/{os.getuid()}/local.{NAME}")
    if _unit().exists():
        succeeds("systemctl", "--user", "disable", "--now", _unit().name)
    for path in (_launch_agent(), _unit(), _entry()):
        _delete(path)


def is_there() -> bool:
    if sys.platform == "win32":
        import winreg

        with suppress(FileNotFoundError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key:
            return bool(winreg.QueryValueEx(key, NAME))
    return any(path.exists() for path in (_launch_agent(), _unit(), _entry()))


def _has_systemd() -> bool:
    """Its services are on the user's bus, which some desktops do not use."""
    address = origin.bus_address(origin.variables()).partition(",")[0]
    is_users_bus = address in ("", f"unix:path={os.environ.get('XDG_RUNTIME_DIR')}/bus")
    return is_users_bus and succeeds("systemctl", "--user", "show-environment")


def _unit_word(word: str) -> str:
    escaped = re.sub(r'["\\]', r"\\\g<0>", word).replace("\n", r"\n")
    return '"' + escaped.replace("%", "%%").replace("$", "$$") + '"'


def _entry_word(word: str) -> str:
    """It is quoted as an argument, and then escaped as a value."""
    quoted = '"' + re.sub(r'["`$\\]', r"\\\g<0>", word) + '"'
    return quoted.replace("\\", r"\\").replace("\n", r"\n").replace("%", "%%")


def _unit() -> Path:
    return Path(paths.config_home(), "systemd", "user", f"{NAME}.service")


def _entry() -> Path:
    return Path(paths.config_home(), "autostart", f"{NAME}.desktop")


def _launch_agent() -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"local.{NAME}.plist"


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
        path.chmod(path.stat().st_mode & 0o755)  # An earlier release may have left it open to all.
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from None


def _delete(path: Path) -> None:
    """The folders above it go too, if it was all that they held."""
    with suppress(OSError):
        path.unlink()
        for folder in path.parents:
            if folder == Path.home():
                break
            folder.rmdir()


def listen(folder: str) -> int:
    state = Path(folder)
    if not pairings.load(state).machines:
        return 0
    spool = Spool(state)
    with pairings.editing(state) as current:
        current.listener = spool.login
    while (current := pairings.load(state)).machines and current.listener == spool.login:
        if not spool.wake():
            spool.greet()
        time.sleep(LOOK_EVERY)
    return 0
