"""Our own app: a copy of terminal-notifier's, with our name, our icon and the Automation key.

macOS takes a banner's name and icon from the app that posts it, and runs a click as that app.
"""

import os
import plistlib
import shutil
import stat
import struct
from contextlib import suppress
from pathlib import Path

from agent_notify.paths import APP
from agent_notify.system import programs

# An agent started from the Dock has neither Homebrew nor MacPorts on its PATH.
FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin")
OTHER_APPS = ("/Applications/MacPorts", "/Applications")
LSREGISTER = (
    "/System/Library/Frameworks/CoreServices.framework/Frameworks/LaunchServices.framework"
    "/Support/lsregister"
)
PROGRAM = "terminal-notifier"
OLDEST_RELEASE = (3, 1)
PATIENCE = 20.0
NOT_ASKED_YET = "not requested yet"

_ICON = Path(__file__).parents[1] / "icon.png"
_IDENTITY = {
    "CFBundleIdentifier": f"local.{APP}.banners",  # The user's permissions hang on this.
    "CFBundleName": APP,
    "CFBundleDisplayName": APP,
    "CFBundleIconFile": "icon",
    "LSUIElement": True,  # Otherwise each banner would take the keyboard.
    # Without this, macOS refuses to select a terminal's tab, and does not ask the user.
    "NSAppleEventsUsageDescription": "A click on a banner selects the terminal tab that waits.",
}


class _Failed(Exception):
    """The step that failed, as words that follow "because"."""


def path(state: Path) -> Path:
    return state / f"{APP}.app"


def binary(app: Path) -> Path:
    return app / "Contents" / "MacOS" / PROGRAM


def find_terminal_notifier() -> str | None:
    return shutil.which(PROGRAM, path=os.pathsep.join([*os.get_exec_path(), *FOLDERS]))


def hears_refusals(program: str) -> bool:
    """Version 2 succeeds even when macOS shows nothing."""
    original = _app_of(Path(program))
    return original is not None and _release_of(original) >= (3,)


def install(state: Path) -> str:
    """Return why there is no app of ours although terminal-notifier is installed, or ""."""
    app = path(state)
    # A new signature can void the user's permissions, so a sound copy is never made again.
    if _is_sound(app):
        _open_unless_asked(app)
        return ""
    uninstall(state)
    if not (program := find_terminal_notifier()):
        return ""
    original = _app_of(Path(program))
    try:
        _build(original, app)
    except _Failed as failure:
        uninstall(state)
        # Version 2 would take the flag that asks about the permission as a call to post a banner.
        if original and hears_refusals(program):
            _open_unless_asked(original)
        return str(failure)
    return ""


def uninstall(state: Path) -> None:
    app = path(state)
    if app.exists():
        programs.succeeds(str(binary(app)), "-remove", "ALL")
        programs.succeeds(LSREGISTER, "-u", str(app))
    for folder in (app, _draft(app)):
        _make_writable(folder)
        shutil.rmtree(folder, ignore_errors=True)


def _build(original: Path | None, app: Path) -> None:
    if not original:
        raise _Failed("terminal-notifier's app was not found beside its command")
    draft = _draft(app)  # A worker must never find a copy that is not signed yet.
    try:
        _copy_with_our_identity(original, draft)
        _require("signed", "codesign", "--force", "--sign", "-", str(draft))
        _require("verified", "codesign", "--verify", "--strict", str(draft))
        draft.rename(app)
    except OSError:
        raise _Failed(f"{original} could not be copied") from None
    _require("registered", LSREGISTER, "-f", str(app))
    _require("opened", *_opening(app))
    if "authorization" not in _diagnosis(app):
        raise _Failed("the copy of terminal-notifier did not answer")


def _copy_with_our_identity(original: Path, copy: Path) -> None:
    info = _info(original)
    if _release_of(original) < OLDEST_RELEASE:
        raise _Failed("terminal-notifier is older than 3.1")
    shutil.copytree(original, copy, symlinks=True)
    _make_writable(copy)
    info.pop("CFBundleIconName", None)  # It would win over our file.
    (copy / "Contents" / "Info.plist").write_bytes(plistlib.dumps(info | _IDENTITY))
    resources = copy / "Contents" / "Resources"
    (resources / "Terminal.icns").unlink(missing_ok=True)  # That icon is Apple's.
    (resources / "icon.icns").write_bytes(_chunk(b"icns", _chunk(b"ic07", _ICON.read_bytes())))


def _chunk(kind: bytes, data: bytes) -> bytes:
    """An icon file is a chunk of chunks. The kind ic07 holds a PNG of 128 pixels."""
    return kind + struct.pack(">I", 8 + len(data)) + data


def _app_of(program: Path) -> Path | None:
    """The command is a link into the app, or Homebrew's wrapper in a `bin` beside it."""
    beside = [*program.resolve().parents[:4], *map(Path, OTHER_APPS)]
    apps = (folder / f"{PROGRAM}.app" for folder in beside)
    return next((app for app in apps if binary(app).exists()), None)


def _is_sound(app: Path) -> bool:
    is_ours = _IDENTITY.items() <= _info(app).items()
    return is_ours and programs.succeeds("codesign", "--verify", "--strict", str(app))


def _release_of(app: Path) -> tuple[int, ...]:
    release = str(_info(app).get("CFBundleShortVersionString")).split(".")
    return tuple(int(part) for part in release if part.isdecimal())


def _info(app: Path) -> dict[str, object]:
    try:
        return dict(plistlib.loads((app / "Contents" / "Info.plist").read_bytes()))
    except Exception:  # plistlib has no one error for a damaged file.
        return {}


def _open_unless_asked(app: Path) -> None:
    if NOT_ASKED_YET in _diagnosis(app):
        programs.succeeds(*_opening(app))


def _opening(app: Path) -> tuple[str, ...]:
    """macOS asks for the permission only of an app that Launch Services has started."""
    banner = ("-title", APP, "-message", "Allow these banners, to hear when an agent waits.")
    return ("open", "-g", "-n", str(app), "--args", *banner)


def _diagnosis(app: Path) -> str:
    with suppress(OSError):
        return programs.run(str(binary(app)), "-diagnose", within=PATIENCE)[1]
    return ""


def _require(done: str, *command: str) -> None:
    if not programs.succeeds(*command):
        raise _Failed(f"the copy of terminal-notifier could not be {done}")


def _make_writable(folder: Path) -> None:
    """Homebrew installs its files read-only."""
    for each in (folder, *folder.rglob("*")):
        with suppress(OSError):
            if not each.is_symlink():
                each.chmod(each.stat().st_mode | stat.S_IWUSR)


def _draft(app: Path) -> Path:
    return app.with_name(f"draft-{app.name}")
