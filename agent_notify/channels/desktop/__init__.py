"""The desktop channel. Each backend is a module, loaded only on the system that uses it."""

import sys
from collections.abc import Iterator
from pathlib import Path

from agent_notify.channels.desktop.backend import Backend, OnReaction, Reaction
from agent_notify.channels.desktop.chain import Chain
from agent_notify.channels.desktop.windows import powershell
from agent_notify.paths import APP
from agent_notify.spool import origin

__all__ = ["Backend", "OnReaction", "Reaction", "connect", "register", "unregister"]


def connect(state: Path, on_reaction: OnReaction) -> Backend:
    """This system's backend. Making it does not block."""
    if sys.platform == "win32":
        from agent_notify.channels.desktop.windows.fallback import Fallback
        from agent_notify.channels.desktop.windows.native import Windows

        return Chain(Windows(state), Fallback(on_reaction))
    if sys.platform == "darwin":
        return Chain(*_on_macos(state))
    return Chain(*_on_linux(on_reaction))


def register(state: Path, dry_run: bool) -> list[str]:
    """Make us known to the system. Return what the user must still do, or know."""
    return _register_on_macos(state, dry_run) if sys.platform == "darwin" else []


def unregister(state: Path) -> None:
    """Take away what the system has recorded about us."""
    if sys.platform == "win32":
        from agent_notify.channels.desktop.windows import native

        native.unregister()
    elif sys.platform == "darwin":
        from agent_notify.channels.desktop.macos import app

        app.uninstall(state)


def _on_linux(on_reaction: OnReaction) -> Iterator[Backend]:
    if powershell.in_wsl():
        from agent_notify.channels.desktop.windows.wsl import Wsl

        yield Wsl()
    # dbus-fast is installed on Linux only, not on the BSDs.
    if sys.platform == "linux" and (address := origin.bus_address(origin.variables())):
        from agent_notify.channels.desktop.linux.dbus import Linux

        yield Linux(address, on_reaction)


def _on_macos(state: Path) -> Iterator[Backend]:
    from agent_notify.channels.desktop.macos import osascript, terminal_notifier

    # These come first, as only their banners can be clicked.
    yield terminal_notifier.TerminalNotifier(state, is_our_copy=True)
    yield terminal_notifier.TerminalNotifier(state, is_our_copy=False)
    if getattr(sys, "_framework", ""):  # Only a framework build of Python runs from a bundle.
        from agent_notify.channels.desktop.macos.bundle import Bundle

        yield Bundle()
    yield osascript.Osascript()


def _register_on_macos(state: Path, dry_run: bool) -> list[str]:
    from agent_notify.channels.desktop.macos import app, osascript

    is_first = not app.path(state).exists()
    failure = "" if dry_run else app.install(state)
    if not (app.path(state).exists() or app.find_terminal_notifier()):
        return [
            "Banners come from your terminal if it has its own, and else from Script Editor or"
            f" Python. {osascript.PERMISSION}",
            "For banners that take you to the terminal and go when you answer, run"
            " `brew install terminal-notifier`, then `agent-notify setup`.",
        ]
    allow = (
        f"Allow {app.PROGRAM if failure else APP}'s notifications when macOS asks. To keep them on"
        " screen, choose the style Alerts in System Settings > Notifications."
    )
    if not failure:
        return [allow] if is_first else []
    return [
        allow,
        "Banners have terminal-notifier's name, and a click cannot select a tab, because"
        f" {failure}. Run `brew upgrade terminal-notifier`, then `agent-notify setup`.",
    ]
