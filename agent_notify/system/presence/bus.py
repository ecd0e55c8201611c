"""What desktops and notification daemons say of the user on the session bus."""

import asyncio
from typing import Any

from dbus_fast import Message, MessageFlag, MessageType
from dbus_fast.aio import MessageBus

from agent_notify.core.presence import Presence

_PATIENCE = 0.4
_NOTIFICATIONS = "org.freedesktop.Notifications"
_IDLE_MONITOR = "org.gnome.Mutter.IdleMonitor"
_SAVER, _GNOME_SAVER = "org.freedesktop.ScreenSaver", "org.gnome.ScreenSaver"
_SWAYNC = "org.erikreider.swaync.cc"


async def probe(address: str) -> Presence:
    bus = MessageBus(address)
    try:
        await asyncio.wait_for(bus.connect(), _PATIENCE)
        locked, idle, quiet, modes = await asyncio.gather(
            _ask(bus, _call(_GNOME_SAVER, "GetActive"), _call(_SAVER, "GetActive")),
            _ask(
                bus,
                _call(_IDLE_MONITOR, "GetIdletime", path="/org/gnome/Mutter/IdleMonitor/Core"),
            ),
            _ask(
                bus,
                _property(_NOTIFICATIONS, "Inhibited"),
                _property("org.dunstproject.cmd0", "paused"),
                _call(_SWAYNC, "GetDnd"),
            ),
            _ask(bus, _call("fr.emersion.Mako", "ListModes", owner=_NOTIFICATIONS)),
        )
    finally:
        bus.disconnect()
    quiet += [bool({"do-not-disturb", "dnd"} & set(names)) for names in modes]
    return Presence(
        max(locked, default=None), idle[0] / 1000 if idle else None, max(quiet, default=None)
    )


def _call(interface: str, member: str, *, owner: str = "", path: str = "") -> Message:
    path = path or "/" + interface.replace(".", "/")
    return Message(owner or interface, path, interface, member, flags=MessageFlag.NO_AUTOSTART)


def _property(interface: str, name: str) -> Message:
    return Message(
        _NOTIFICATIONS,
        "/org/freedesktop/Notifications",
        "org.freedesktop.DBus.Properties",
        "Get",
        flags=MessageFlag.NO_AUTOSTART,
        signature="ss",
        body=[interface, name],
    )


async def _ask(bus: MessageBus, *questions: Message) -> list[Any]:
    """The answers of those that gave one in time."""
    calls = (asyncio.wait_for(bus.call(question), _PATIENCE) for question in questions)
    return [
        getattr(reply.body[0], "value", reply.body[0])
        for reply in await asyncio.gather(*calls, return_exceptions=True)
        if isinstance(reply, Message) and reply.message_type is MessageType.METHOD_RETURN
    ]
