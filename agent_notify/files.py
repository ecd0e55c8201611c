"""Writing a file so that no reader, and no crash, ever sees half of it."""

import os
import stat
import time
from pathlib import Path


def private_dir(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def draft_of(path: Path) -> Path:
    """A fixed name, so that the next attempt clears what a killed one left. Writers hold a lock."""
    target = path.resolve()
    return target.with_name(f".{target.name}.agent-notify")


def write_atomically(path: Path, data: bytes) -> None:
    """Replace the file that `path` leads to, keeping links and its mode. A new one is private."""
    target = path.resolve()
    draft = draft_of(target)
    try:
        draft.unlink(missing_ok=True)
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        _replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _replace(draft: Path, target: Path) -> None:
    # Windows refuses while another process has the target open.
    for _ in range(20 if os.name == "nt" else 0):
        try:
            draft.replace(target)
            return
        except PermissionError:
            time.sleep(0.05)
    draft.replace(target)
