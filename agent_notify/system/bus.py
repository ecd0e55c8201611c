"""Calls on a session bus, for code that blocks. One thread keeps the connections for them all.

dbus-fast is installed on Linux only, and asyncio would slow every command, so both are imported
where they are used.
"""

from __future__ import annotations

import logging
import os
import re
import threading
from collections.abc import Coroutine, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from agent_notify.spool import origin
from agent_notify.system import probes

if TYPE_CHECKING:
    import asyncio

    from dbus_fast import Message
    from dbus_fast.aio import MessageBus

T = TypeVar("T")
PATIENCE = 2.0
_ABSENT = (OSError, EOFError, ImportError, ValueError)  # The bus is not there, or does not answer.
_BUS = ("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus")

_connections: dict[str, MessageBus] = {}  # By address. Connecting takes longer than asking.
_starting = threading.Lock()


class Method(NamedTuple):
    owner: str
    path: str
    interface: str
    member: str
    signature: str = ""


def get_property(owner: str, path: str) -> Method:
    """It takes the property's interface and name."""
    return Method(owner, path, "org.freedesktop.DBus.Properties", "Get", "ss")


def call(env: Mapping[str, str], method: Method, *body: object) -> list[Any] | None:
    """The values of the reply, or None if there was none. `env` names the desktop."""
    address = origin.bus_address(dict(env))
    within = probes.time_left(PATIENCE)
    if not address or within <= 0:
        return None
    return start(ask(address, within, method, *body)).result()


def send(env: Mapping[str, str], method: Method, *body: object) -> None:
    """A call that tidies up, and so is made even after the deadline."""
    start(ask(origin.bus_address(dict(env)), PATIENCE, method, *body)).result()


def value_of(env: Mapping[str, str], method: Method, *body: str) -> Any:
    """The one value of a method that changes nothing, or None."""
    key = (origin.bus_address(dict(env)), method, body)
    reply = probes.once(key, partial(call, env, method, *body))
    return reply[0] if reply else None


def children(env: Mapping[str, str], owner: str, path: str) -> list[str]:
    """The names of the objects directly below `path`."""
    introspect = Method(owner, path, "org.freedesktop.DBus.Introspectable", "Introspect")
    return re.findall(r'<node name="(\w+)"', value_of(env, introspect) or "")


def names_of(env: Mapping[str, str], pid: int) -> list[str]:
    """The unique names of a process's connections."""
    all_names = Method(*_BUS, "ListNames")
    its_pid = Method(*_BUS, "GetConnectionUnixProcessID", "s")
    unique = [name for name in value_of(env, all_names) or () if name.startswith(":")]
    return [name for name in unique if value_of(env, its_pid, name) == pid]


async def ask(address: str, within: float, method: Method, *body: object) -> list[Any] | None:
    """As `call`, on the thread of the connections. No program is started to answer it."""
    import asyncio

    try:
        from dbus_fast import Message, MessageFlag, MessageType

        message = Message(*method[:4], signature=method.signature, body=list(body))
        message.flags = MessageFlag.NO_AUTOSTART
        async with asyncio.timeout(within):
            reply = await (await _connect(address)).call(message)
    except _ABSENT:
        return None
    except Exception:
        logging.exception("A call on the bus failed")
        return None
    if reply.message_type is not MessageType.METHOD_RETURN:
        return None
    return [getattr(each, "value", each) for each in reply.body]


@contextmanager
def expecting_a_call(env: Mapping[str, str]) -> Iterator[tuple[Method, Future[str]]]:
    """A method of ours that another program can call once, and the text that it will pass."""
    import asyncio

    connecting = asyncio.wait_for(
        _connect(origin.bus_address(dict(env))), probes.time_left(PATIENCE)
    )
    bus = start(connecting).result()
    path = f"/call/{os.urandom(8).hex()}"
    text: Future[str] = Future()

    def on_message(message: Message) -> Message | None:
        if message.path != path or text.done():
            return None
        text.set_result(str(message.body[0]))
        return message.new_method_return(message)

    _loop().call_soon_threadsafe(bus.add_message_handler, on_message)
    try:
        yield Method(str(bus.unique_name), path, "agent_notify.Caller", "Answer", "s"), text
    finally:
        _loop().call_soon_threadsafe(bus.remove_message_handler, on_message)


def start(work: Coroutine[Any, Any, T]) -> Future[T]:
    import asyncio

    return asyncio.run_coroutine_threadsafe(work, _loop())


def _loop() -> asyncio.AbstractEventLoop:
    with _starting:
        return _start_loop()


@cache
def _start_loop() -> asyncio.AbstractEventLoop:
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


async def _connect(address: str) -> MessageBus:
    from dbus_fast.aio import MessageBus

    async with _turns(address):
        if address not in _connections or not _connections[address].connected:
            bus = MessageBus(address)
            try:
                await bus.connect()
            except BaseException:
                bus.disconnect()
                raise
            _connections[address] = bus
    return _connections[address]


@cache
def _turns(address: str) -> asyncio.Lock:
    import asyncio

    return asyncio.Lock()
