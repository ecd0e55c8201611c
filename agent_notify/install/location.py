"""Where this program and its state are, in terms that will still hold later.

On Linux and macOS agents find both through links. Those are at the same place in every home folder,
so an agent's settings name no path of this machine, and can be shared with another or a container.
"""

import contextlib
import os
import sys
import sysconfig
from pathlib import Path

from agent_notify import files, paths
from agent_notify.agents.edits import Install
from agent_notify.errors import UserError

_DRAFT = ".draft"
_INSTALLER = (
    r"powershell -ExecutionPolicy Bypass -File installers\install.ps1"
    if sys.platform == "win32"
    else "sh installers/install.sh"
)


def command() -> str:
    """The path that we were run by. Its links are not resolved, since an upgrade may move them."""
    # `uvx` and `pipx run` build their environments inside a cache, which they tag as one.
    if any((folder / "CACHEDIR.TAG").exists() for folder in Path(sys.prefix).parents):
        raise UserError(
            f"This copy runs from a cache ({sys.prefix}), so hooks would break when that is "
            f"cleared. Install it first: `{_INSTALLER}`, or `uv tool install` with "
            "the same source."
        )
    path = Path(os.path.abspath(sys.argv[0]))
    if path.suffix == ".py":
        path = Path(sysconfig.get_path("scripts"), paths.APP)
    if sys.platform == "win32":
        path = path.with_suffix(".exe")
    if not os.access(path, os.X_OK):
        raise UserError(f"Hooks need {path}, which is missing. Run `{_INSTALLER}`.")
    return str(path)


def pin_settings_file(state: Path) -> None:
    """Make every worker read these settings, whatever the agent that starts it has set."""
    path = Path(paths.default_settings_file())
    if path.is_relative_to(Path.home()):  # A container may mount the home folder elsewhere.
        path = "~" / path.relative_to(Path.home())
    files.write_atomically(state / paths.SETTINGS_PATH, os.fsencode(path))


def link_to_state(state: Path) -> None:
    """Let `remove` find a manifest that XDG_STATE_HOME moved, from a shell that lacks it."""
    link = _state_link()
    if os.environ.get("XDG_STATE_HOME") and state.parent != link.parent:
        with contextlib.suppress(OSError):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(state)


def states(state: Path) -> list[Path]:
    """The state folders that hold a manifest, or else just this one."""
    folders = [_state_link().readlink(), state] if _state_link().is_symlink() else [state]
    return [each for each in dict.fromkeys(folders) if (each / paths.MANIFEST).exists()] or [state]


def unlink_state(state: Path) -> None:
    if _state_link().is_symlink() and _state_link().readlink() == state:
        _state_link().unlink()


def _state_link() -> Path:
    return Path.home() / ".local" / "state" / f"{paths.APP}.link"


def make_links(install: Install) -> None:
    if sys.platform == "win32":
        return
    try:
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        _link(paths.APP, Path(install.command))
        _link(install.agent, Path(install.state))
    except OSError as error:
        raise UserError(f"{_folder()} cannot be written: {error.strerror}. Correct that.") from None


def is_link_missing(agent: str) -> bool:
    return sys.platform != "win32" and not (_folder() / agent).is_symlink()


def remove_link(agent: str) -> None:
    """The link to the program goes with the last agent's."""
    with contextlib.suppress(OSError):
        (_folder() / agent).unlink(missing_ok=True)
        (_folder() / _DRAFT).unlink(missing_ok=True)  # A setup that was killed may have left it.
        if os.listdir(_folder()) == [paths.APP]:
            (_folder() / paths.APP).unlink()
        _folder().rmdir()


def _link(name: str, target: Path) -> None:
    # The target's own link is kept, so that an upgrade can point that elsewhere.
    if target.is_relative_to(Path.home()):  # A container may mount the home folder elsewhere.
        real_target = Path.home().resolve() / target.relative_to(Path.home())
        target = Path(os.path.relpath(real_target, _folder().resolve()))
    draft = _folder() / _DRAFT
    draft.unlink(missing_ok=True)
    draft.symlink_to(target)
    draft.replace(_folder() / name)


def _folder() -> Path:
    return Path.home() / paths.LINKS
