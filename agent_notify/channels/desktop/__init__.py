"""Native banners. Each backend is a module, loaded only on the system that uses it."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from agent_notify import origin
from agent_notify.channels.desktop.backend import NO_DESKTOP, Backend
from agent_notify.channels.desktop.routes import Routes
from agent_notify.model import Check

__all__ = ["Backend", "advice", "checks", "connect", "unregister"]


def connect(state: Path, on_click: Callable[[str], None]) -> Backend:
    """This system's backend, without blocking. `on_click` is given the banner's token."""
    if address := origin.bus_address():
        from agent_notify.channels.desktop.linux import Linux

        return Routes(Linux(address, on_click))
    return Routes()


def checks(state: Path) -> list[Check]:
    """What `doctor` says of the desktop. Shows nothing."""
    return asyncio.run(_checks(connect(state, lambda _token: None)))


def advice() -> list[str]:
    """What the user must still do, or know, before banners appear on this system."""
    return []


def unregister() -> None:
    """Take away what the system has recorded about us."""


async def _checks(backend: Backend) -> list[Check]:
    try:
        refusal = await backend.ready()
        if refusal is NO_DESKTOP:
            return [Check("desktop", "backend", "note", "no desktop here: alerts use the terminal")]
        found = Check("desktop", "backend", "ok", backend.name)
        if refusal is None:
            return [found, *await backend.checks()]
        cause, _, fix = refusal.explanation.partition(". ")
        name = "permission" if refusal.reason == "not_authorised" else "daemon"
        return [found, Check("desktop", name, "broken", cause, fix)]
    finally:
        await backend.close()
