"""`worker.log`, where a fault of ours leaves a line though the work goes on without it."""

import logging
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agent_notify.core.clock import has_passed

FILE = "worker.log"
MOST_BYTES = 256 * 1024  # A file that is larger than this is begun anew.
REPEATED_AFTER = 60.0  # A fault that comes with every look must not push the others out.


def write_to(folder: str) -> None:
    logging.basicConfig(handlers=[FaultLog(Path(folder, FILE))])


@contextmanager
def noted(what: str, *expected: type[Exception]) -> Iterator[None]:
    """Go on after any error. One that is not of the `expected` kinds is logged."""
    try:
        yield
    except expected:
        return
    except Exception:
        logging.exception(what)


class FaultLog(logging.Handler):
    """It says where a fault happened, and not its message, which may be private."""

    def __init__(self, path: Path) -> None:
        super().__init__(logging.ERROR)
        self.path = path
        self._written_at: dict[str, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        frames = traceback.extract_tb(error.__traceback__) if error else []
        where = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
        what = record.getMessage() if record.name == "root" else record.name
        line = f"{what} {type(error).__name__} {where}"
        if not has_passed(REPEATED_AFTER, self._written_at.get(line, 0.0), record.created):
            return
        with suppress(OSError):
            if self.path.exists() and self.path.stat().st_size > MOST_BYTES:
                self.path.replace(f"{self.path}.1")
            with self.path.open("a", encoding="utf-8") as file:
                print(time.strftime("%F %T"), line, file=file)
            self._written_at[line] = record.created
