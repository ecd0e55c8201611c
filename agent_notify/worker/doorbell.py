"""The listening end of the pipe that `Spool.wake` writes to."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any


@asynccontextmanager
async def listening(path: str, on_ring: Callable[[], None]) -> AsyncIterator[None]:
    loop: Any = asyncio.get_running_loop()
    if sys.platform == "win32":

        class Bell(asyncio.Protocol):
            def connection_made(self, transport: asyncio.BaseTransport) -> None:
                on_ring()

        (server,) = await loop.start_serving_pipe(Bell, path)
        try:
            yield
        finally:
            server.close()
    else:
        # It is opened for writing too, or it would read as ended between rings.
        bell = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        with open(os.devnull) as null:
            os.dup2(null.fileno(), 0)  # Stdin was the same pipe, until now.

        def hear() -> None:
            os.read(bell, 65_536)
            on_ring()

        loop.add_reader(bell, hear)
        try:
            yield
        finally:
            loop.remove_reader(bell)
            os.close(bell)
