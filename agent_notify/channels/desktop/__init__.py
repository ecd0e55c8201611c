"""Native banners. Each backend is a module, loaded only on the system that uses it."""

import asyncio
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from agent_notify import origin
from agent_notify.channels import powershell
from agent_notify.channels.desktop.backend import NO_DESKTOP, Backend, broken
from agent_notify.channels.desktop.routes import Routes
from agent_notify.model import Check

__all__ = ["Backend", "advice", "checks", "connect", "unregister"]


def connect(state: Path, on_click: Callable[[str], None]) -> Backend:
    """This system's backend, without blocking. `on_click` is given the banner's token."""
    if sys.platform == "win32":
        from agent_notify.channels.desktop.windows import Windows

        return Routes(Windows(state))
    return Routes(*(_on_macos(state) if sys.platform == "darwin" else _on_linux(on_click)))


def checks(state: Path) -> list[Check]:
    """What `doctor` says of the desktop. Shows nothing."""
    return asyncio.run(_checks(connect(state, lambda _token: None)))


def advice() -> list[str]:
    """What the user must still do, or know, before banners appear on this system."""
    if sys.platform == "darwin":
        return _advice_on_macos()
    return []


def unregister() -> None:
    """Take away what the system has recorded about us."""
    if sys.platform == "win32":
        from agent_notify.channels.desktop import windows

        windows.unregister()


def _on_linux(on_click: Callable[[str], None]) -> Iterator[Backend]:
    if powershell.in_wsl():
        from agent_notify.channels.desktop.wsl import Wsl

        yield Wsl()
    # desktop-notifier brings dbus-fast along on Linux only, not on the BSDs.
    if sys.platform == "linux" and (address := origin.bus_address()):
        from agent_notify.channels.desktop.linux import Linux

        yield Linux(address, on_click)


def _on_macos(state: Path) -> Iterator[Backend]:
    from agent_notify.channels.desktop import osascript, terminal_notifier

    # First, as it is the only one whose banners can be clicked.
    yield terminal_notifier.TerminalNotifier(state)
    if getattr(sys, "_framework", ""):  # Only a framework build of Python runs from a bundle.
        from agent_notify.channels.desktop.bundle import Bundle

        yield Bundle()
    yield osascript.Osascript()


def _advice_on_macos() -> list[str]:
    from agent_notify.channels.desktop import osascript, terminal_notifier

    if terminal_notifier.find():
        return [
            "Allow terminal-notifier's notifications when macOS asks. To keep them on screen,"
            " choose the style Alerts in System Settings > Notifications."
        ]
    return [
        f"macOS shows the banners as Script Editor's or Python's. {osascript.PERMISSION}",
        "With `brew install terminal-notifier`, a click on a banner goes to the terminal that"
        " waits, and a banner goes away when you answer.",
    ]


async def _checks(backend: Backend) -> list[Check]:
    try:
        refusal = await backend.ready()
        if refusal is NO_DESKTOP:
            return [Check("desktop", "backend", "note", "no desktop here: alerts use the terminal")]
        found = Check("desktop", "backend", "ok", backend.name)
        return [found, broken(refusal)] if refusal else [found, *await backend.checks()]
    finally:
        await backend.close()
