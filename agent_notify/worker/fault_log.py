"""`worker.log`, which says where a fault happened but not its message: that may be private."""

import logging
import time
import traceback
from contextlib import suppress
from pathlib import Path

MOST_BYTES = 256 * 1024


class FaultLog(logging.Handler):
    def __init__(self, path: Path) -> None:
        super().__init__(logging.ERROR)
        self.path = path

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        frames = traceback.extract_tb(error.__traceback__) if error else []
        where = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
        what = record.getMessage() if record.name == "root" else record.name
        with suppress(OSError):
            if self.path.exists() and self.path.stat().st_size > MOST_BYTES:
                self.path.replace(f"{self.path}.1")
            with self.path.open("a", encoding="utf-8") as file:
                print(time.strftime("%F %T"), what, type(error).__name__, where, file=file)
