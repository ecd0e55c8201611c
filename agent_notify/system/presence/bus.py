"""What desktops and notification daemons say of the user on the session bus."""

import asyncio
from concurrent.futures import Future
from typing import Any

from agent_notify.core.presence import Presence
from agent_notify.system import bus
from agent_notify.system.bus import Method

_PATIENCE = 0.5
_DAEMON = "org.freedesktop.Notifications"
_DAEMON_PROPERTY = bus.get_property(_DAEMON, "/org/freedesktop/Notifications")


def _method(interface: str, member: str, owner: str = "", below: str = "") -> Method:
    return Method(owner or interface, f"/{interface.replace('.', '/')}{below}", interface, member)


# Each question is a method, followed by its arguments.
_IS_LOCKED = (
    # The Shell always has this name, while the service org.gnome.ScreenSaver starts on demand.
    (_method("org.gnome.ScreenSaver", "GetActive", owner="org.gnome.Shell.ScreenShield"),),
    (_method("org.gnome.ScreenSaver", "GetActive"),),
    (_method("org.freedesktop.ScreenSaver", "GetActive"),),
)
_IDLE_MILLISECONDS = ((_method("org.gnome.Mutter.IdleMonitor", "GetIdletime", below="/Core"),),)
_IS_UNDISTURBED = (
    (_DAEMON_PROPERTY, _DAEMON, "Inhibited"),
    (_DAEMON_PROPERTY, "org.dunstproject.cmd0", "paused"),
    (_method("org.erikreider.swaync.cc", "GetDnd"),),
)
_MODES = ((_method("fr.emersion.Mako", "ListModes", owner=_DAEMON),),)


def start_probe(address: str, asks_do_not_disturb: bool) -> Future[Presence]:
    return bus.start(_probe(address, asks_do_not_disturb))


async def _probe(address: str, asks_do_not_disturb: bool) -> Presence:
    locked, idle, switches, modes = await asyncio.gather(
        _answers(address, _IS_LOCKED),
        _answers(address, _IDLE_MILLISECONDS),
        _answers(address, _IS_UNDISTURBED if asks_do_not_disturb else ()),
        _answers(address, _MODES if asks_do_not_disturb else ()),
    )
    switches += [bool({"do-not-disturb", "dnd"} & set(names)) for names in modes]
    seconds = idle[0] / 1000 if idle else None
    return Presence(max(locked, default=None), seconds, max(switches, default=None))


async def _answers(address: str, questions: tuple[tuple[Any, ...], ...]) -> list[Any]:
    """The answers of those that gave one in time."""
    replies = await asyncio.gather(*(bus.ask(address, _PATIENCE, *each) for each in questions))
    return [reply[0] for reply in replies if reply]
