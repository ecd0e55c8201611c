"""The links through which agents find the program and its state, on Linux and macOS.

They are at the same place in every home folder, so an agent's settings name no path of this
machine, and can be shared with another one or with a container.
"""

import contextlib
import os
import sys
from pathlib import Path

from agent_notify import paths
from agent_notify.agents.edits import Install
from agent_notify.errors import UserError

_DRAFT = ".draft"


def make(install: Install) -> None:
    if sys.platform == "win32":
        return
    try:
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        _link(paths.APP, Path(install.command))
        _link(install.agent, Path(install.state))
    except OSError as error:
        raise UserError(f"{_folder()} cannot be written: {error.strerror}. Correct that.") from None


def is_missing(agent: str) -> bool:
    return sys.platform != "win32" and not (_folder() / agent).is_symlink()


def remove(agent: str) -> None:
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
