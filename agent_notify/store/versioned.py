"""A JSON file of ours that states its format's version, and that is changed under a lock."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from agent_notify import files
from agent_notify.errors import UserError

T = TypeVar("T")


class Damaged(UserError):
    """The file is not one that any release wrote."""


@dataclass(frozen=True)
class VersionedFile(Generic[T]):
    name: str
    lock_name: str
    version: int
    empty: Callable[[], T]
    build: Callable[[Any], T]
    if_damaged: str  # This is the fix that the error gives.
    patience: float = 10.0  # A writer waits this long for the lock.

    def load(self, state: Path) -> T:
        path = state / self.name
        try:
            data = json.loads(path.read_bytes())
            if data["version"] > self.version:
                raise UserError(f"{path} was written by a newer agent-notify. Upgrade this one.")
            return self.build(data)
        except FileNotFoundError:
            return self.empty()
        except OSError as error:
            raise UserError(f"{path} cannot be read: {error.strerror}. Check its owner.") from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise Damaged(f"{path} is damaged. {self.if_damaged}") from None

    def save(self, state: Path, value: T) -> None:
        text = json.dumps({"version": self.version, **vars(value)}, default=vars, indent=2)
        files.make_private_folder(state)
        files.write_atomically(state / self.name, f"{text}\n".encode())

    @contextmanager
    def locked(self, state: Path) -> Iterator[None]:
        from filelock import FileLock, Timeout

        try:
            files.make_private_folder(state)
            with FileLock(state / self.lock_name, timeout=self.patience, mode=0o600):
                yield
        except Timeout:
            message = f"Another process is changing {state / self.name}. Wait for it to end."
            raise UserError(message) from None
        except OSError as error:
            raise UserError(f"{state} cannot be written: {error.strerror}. Correct that.") from None

    @contextmanager
    def editing(self, state: Path) -> Iterator[T]:
        with self.locked(state):
            value = self.load(state)
            yield value
            self.save(state, value)
