"""Webhooks and Expo push. Callers check consent; httpx and Apprise load only when sending."""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

from agent_notify.channels.remote import ntfy, receipts
from agent_notify.channels.remote.destination import Destination, Unusable, destinations
from agent_notify.channels.remote.diagnosis import checks
from agent_notify.channels.remote.receipts import next_chore
from agent_notify.channels.remote.routes import route
from agent_notify.channels.remote.transport import TIMED_OUT
from agent_notify.config.schema import Settings
from agent_notify.model import Message, Outcome

__all__ = [
    "Destination",
    "checks",
    "deliver",
    "destinations",
    "do_chores",
    "next_chore",
    "withdraw",
]

DEADLINE = 12.0
T = TypeVar("T")


async def deliver(destination: Destination, message: Message) -> Outcome:
    """One attempt. Never raises. `retry_after` is set only if nothing at all went out."""
    try:
        return await _aside(lambda: route(destination).send(destination, message))
    except Unusable as error:
        return Outcome("rejected", error.reason, f"{error.cause} {error.fix}")
    except TimeoutError:
        return TIMED_OUT
    except Exception as error:
        # Its text may hold the URL.
        return Outcome("unknown", "internal_error", f"Sending raised {type(error).__name__}.")


async def withdraw(destination: Destination, handle: str) -> None:
    with contextlib.suppress(Exception):
        if handle and route(destination) is ntfy:
            await _aside(lambda: ntfy.clear(destination, handle))


async def do_chores(settings: Settings, state: Path) -> None:
    """Reads the Expo receipts that are due. Never raises."""
    receipts.rest(state)
    with contextlib.suppress(Exception):
        await _aside(lambda: receipts.fetch(settings.push, state))


async def _aside(work: Callable[[], T]) -> T:
    # Not asyncio's pool: dead destinations would fill it, and it holds up the process's exit.
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    result.set_running_or_notify_cancel()
    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wait_for(asyncio.wrap_future(result), DEADLINE)
