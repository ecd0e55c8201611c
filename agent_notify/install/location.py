"""Where this program and its manifest are, in terms that will still hold later."""

import contextlib
import os
import sys
import sysconfig
from pathlib import Path

from agent_notify import files, paths
from agent_notify.errors import UserError


def command() -> str:
    """The path that we were run by. Its links are not resolved, since an upgrade may move them."""
    # `uvx` and `pipx run` build their environments inside a cache, which they tag as one.
    if any((folder / "CACHEDIR.TAG").exists() for folder in Path(sys.prefix).parents):
        raise UserError(
            f"This copy runs from a cache ({sys.prefix}), so hooks would break when that is "
            "cleared. Install it first: `sh installers/install.sh`, or `uv tool install` with "
            "the same source."
        )
    path = Path(os.path.abspath(sys.argv[0]))
    if path.suffix == ".py":
        path = Path(sysconfig.get_path("scripts"), paths.APP)
    if sys.platform == "win32":
        path = path.with_suffix(".exe")
    if not os.access(path, os.X_OK):
        raise UserError(f"Hooks need {path}, which is missing. Run `sh installers/install.sh`.")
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
