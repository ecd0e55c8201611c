"""Where this program and its record are, in terms that will still hold later."""

import contextlib
import os
import sys
import sysconfig
from pathlib import Path

from agent_notify import paths
from agent_notify.errors import UserError


def command() -> str:
    """The path that we were run by. Its links stay, so that an upgrade can point them elsewhere."""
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


def leave_signpost(state: Path) -> None:
    """Let `remove` find a record that XDG_STATE_HOME moved, from a shell that lacks it."""
    signpost = _signpost()
    if os.environ.get("XDG_STATE_HOME") and state.parent != signpost.parent:
        with contextlib.suppress(OSError):
            signpost.parent.mkdir(parents=True, exist_ok=True)
            signpost.unlink(missing_ok=True)
            signpost.symlink_to(state)


def states(state: Path) -> list[Path]:
    """The state folders that hold a record, or else just this one."""
    folders = [_signpost().readlink(), state] if _signpost().is_symlink() else [state]
    return [each for each in dict.fromkeys(folders) if (each / paths.RECORD).exists()] or [state]


def take_down_signpost(state: Path) -> None:
    if _signpost().is_symlink() and _signpost().readlink() == state:
        _signpost().unlink()


def _signpost() -> Path:
    return Path.home() / ".local" / "state" / f"{paths.APP}.link"
