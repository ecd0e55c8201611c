"""Writing a file whole, and noticing that one has changed. The hook loads this: keep it lean."""

import os
import stat
import time

AnyPath = str | os.PathLike[str]


class Changed(Exception):
    """Someone else has written the file."""


def correct_umask() -> None:
    """Under a umask of 177 we could not enter our folders, and under 000 anyone could write."""
    users_own = os.umask(0o077)
    os.umask((users_own & 0o077) | 0o022)


def make_private_folder(path: AnyPath) -> None:
    os.makedirs(path, 0o700, exist_ok=True)


def draft_of(path: AnyPath) -> str:
    """The name is fixed, so that the next writer clears a draft that a killed one left."""
    folder, name = os.path.split(os.path.realpath(path))
    return os.path.join(folder, f".{name}.agent-notify")


def write_atomically(
    path: AnyPath, data: bytes, *, durable: bool = True, expected: tuple[int, ...] | None = None
) -> None:
    """Replace the file that `path` leads to, keeping links and its mode. A new file is private.

    Writers of one path must hold a lock. A durable write also survives a power cut. If the
    file no longer has the `expected` stamp at the last moment, this raises Changed.
    """
    target = os.path.realpath(path)
    draft = draft_of(path)
    try:
        delete(draft)
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if os.path.exists(target):
            os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
        if expected is not None and stamp(target) != expected:
            raise Changed
        _replace(draft, target)
    except BaseException:
        delete(draft)
        raise


def delete(path: AnyPath) -> bool:
    """Return whether this call deleted the file. Of several processes that try, only one does."""
    try:
        os.unlink(path)
    except (FileNotFoundError, PermissionError):
        return False
    return True


def stamp(path: AnyPath) -> tuple[int, ...]:
    """A value that changes whenever the file does. It is empty if there is no file."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_ino, status.st_mtime_ns, status.st_size


def identity(path: AnyPath) -> tuple[int, ...]:
    """A value that changes when a file that we hold open is deleted or replaced."""
    return stamp(path)[:1]


def _replace(draft: str, target: str) -> None:
    # Windows refuses while another process has the target open.
    retries = 20 if os.name == "nt" else 0
    for _ in range(retries):
        try:
            os.replace(draft, target)
            return
        except PermissionError:
            time.sleep(0.05)
    os.replace(draft, target)
