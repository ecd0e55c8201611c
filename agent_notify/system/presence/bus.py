"""What desktops and notification daemons say of the user on the session bus."""

import asyncio
import threading
from concurrent.futures import Future
from functools import cache
from typing import Any

from dbus_fast import Message, MessageFlag, MessageType
from dbus_fast.aio import MessageBus

from agent_notify.core.presence import Presence

_PATIENCE = 0.4
_NOTIFICATIONS = "org.freedesktop.Notifications"
_IDLE_MONITOR = "org.gnome.Mutter.IdleMonitor"
_SAVER, _GNOME_SAVER = "org.freedesktop.ScreenSaver", "org.gnome.ScreenSaver"
_SWAYNC = "org.erikreider.swaync.cc"

_connections: dict[str, MessageBus] = {}  # By address. Connecting takes longer than asking.


def start_probe(address: str, asks_do_not_disturb: bool) -> "Future[Presence]":
    return asyncio.run_coroutine_threadsafe(_probe(address, asks_do_not_disturb), _loop())


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


async def _probe(address: str, asks_do_not_disturb: bool) -> Presence:
    bus = await _connect(address)
    locked, idle, quiet = await asyncio.gather(
        _ask(bus, _call(_GNOME_SAVER, "GetActive"), _call(_SAVER, "GetActive")),
        _ask(bus, _call(_IDLE_MONITOR, "GetIdletime", path="/org/gnome/Mutter/IdleMonitor/Core")),
        _do_not_disturb(bus) if asks_do_not_disturb else _ask(bus),
    )
    seconds = idle[0] / 1000 if idle else None
    return Presence(max(locked, default=None), seconds, max(quiet, default=None))


async def _connect(address: str) -> MessageBus:
    if address not in _connections or not _connections[address].connected:
        bus = MessageBus(address)
        try:
            await asyncio.wait_for(bus.connect(), _PATIENCE)
        except BaseException:
            bus.disconnect()
            raise
        if address in _connections and _connections[address].connected:
            bus.disconnect()  # Another probe connected meanwhile.
        else:
            _connections[address] = bus
    return _connections[address]


async def _do_not_disturb(bus: MessageBus) -> list[Any]:
    switches = (
        _property(_NOTIFICATIONS, "Inhibited"),
        _property("org.dunstproject.cmd0", "paused"),
        _call(_SWAYNC, "GetDnd"),
    )
    modes = _call("fr.emersion.Mako", "ListModes", owner=_NOTIFICATIONS)
    answers, named = await asyncio.gather(_ask(bus, *switches), _ask(bus, modes))
    return answers + [bool({"do-not-disturb", "dnd"} & set(names)) for names in named]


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
