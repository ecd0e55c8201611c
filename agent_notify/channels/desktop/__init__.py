"""The desktop channel. Each backend is a module, loaded only on the system that uses it."""

import sys
from collections.abc import Iterator
from pathlib import Path

from agent_notify.channels.desktop.backend import Backend, OnReaction
from agent_notify.channels.desktop.chain import Chain
from agent_notify.channels.desktop.windows import powershell
from agent_notify.spool import origin

__all__ = ["Backend", "OnReaction", "advice", "connect", "unregister"]


def connect(state: Path, on_reaction: OnReaction) -> Backend:
    """This system's backend. Making it does not block."""
    if sys.platform == "win32":
        from agent_notify.channels.desktop.windows.native import Windows

        return Chain(Windows(state))
    return Chain(*(_on_macos(state) if sys.platform == "darwin" else _on_linux(on_reaction)))


def advice() -> list[str]:
    """What the user must still do, or know, before banners appear on this system."""
    if sys.platform == "darwin":
        return _advice_on_macos()
    return []


def unregister() -> None:
    """Take away what the system has recorded about us."""
    if sys.platform == "win32":
        from agent_notify.channels.desktop.windows import native

        native.unregister()


def _on_linux(on_reaction: OnReaction) -> Iterator[Backend]:
    if powershell.in_wsl():
        from agent_notify.channels.desktop.windows.wsl import Wsl

        yield Wsl()
    # desktop-notifier brings dbus-fast along on Linux only, not on the BSDs.
    if sys.platform == "linux" and (address := origin.bus_address(origin.variables())):
        from agent_notify.channels.desktop.linux.dbus import Linux

        yield Linux(address, on_reaction)


def _on_macos(state: Path) -> Iterator[Backend]:
    from agent_notify.channels.desktop.macos import osascript, terminal_notifier

    # It comes first, as it is the only one whose banners can be clicked.
    yield terminal_notifier.TerminalNotifier(state)
    if getattr(sys, "_framework", ""):  # Only a framework build of Python runs from a bundle.
        from agent_notify.channels.desktop.macos.bundle import Bundle

        yield Bundle()
    yield osascript.Osascript()


def _advice_on_macos() -> list[str]:
    from agent_notify.channels.desktop.macos import osascript, terminal_notifier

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
