"""Banners over D-Bus, across restarts of the daemon and of the bus."""

import asyncio
import logging
from contextlib import suppress
from typing import NamedTuple

from dbus_fast import AuthError, DBusError, ErrorType, Message, MessageType
from dbus_fast.aio import MessageBus

from agent_notify.channels.desktop.backend import (
    NO_ANSWER,
    READY_WITHIN,
    REFUSED,
    SHOW_WITHIN,
    Backend,
    OnReaction,
    Reaction,
    submitted,
)
from agent_notify.channels.desktop.linux import hints
from agent_notify.channels.desktop.linux.daemon import PATH, SERVICE, Daemon, call, request
from agent_notify.core.checks import Check
from agent_notify.core.notices import Alert, Outcome

TIED = " tied"  # A handle ends with this if its banner goes with the process that posted it.
BUS = "org.freedesktop.DBus"
SIGNALS = (
    f"type='signal',sender='{BUS}',member='NameOwnerChanged',arg0='{SERVICE}'",
    f"type='signal',path='{PATH}',interface='{SERVICE}'",
)
# These are how dbus-fast says that a bus or a daemon is not there. ValueError is a bad address.
_TROUBLES = (OSError, EOFError, DBusError, AuthError, ValueError)

NO_BUS = Outcome(
    "rejected",
    "no_bus",
    "The session bus cannot be reached. Check DBUS_SESSION_BUS_ADDRESS, or log in again.",
    retry_after=2.0,
)
NO_DAEMON = Outcome(
    "rejected",
    "no_daemon",
    "No notification daemon is running. Start one, such as dunst or mako.",
    retry_after=2.0,
)
UNRESPONSIVE = Outcome(
    "rejected",
    "unresponsive",
    "The notification daemon or the session bus does not answer. Restart the daemon.",
    retry_after=1.0,
)


class Linux(Backend):
    name = "dbus"

    def __init__(self, address: str, on_reaction: OnReaction) -> None:
        self._address = address
        self._on_reaction = on_reaction
        self._lock = asyncio.Lock()
        self._bus: MessageBus | None = None
        self._bus_id = ""
        self._daemon: Daemon | None = None
        self._late: dict[str, asyncio.Task[str]] = {}  # Unanswered posts, by their first handle.
        self._closing: dict[str, asyncio.Task[None]] = {}  # Unanswered closes, by handle.
        self._watching: asyncio.Task[None] | None = None

    async def ready(self) -> Outcome | None:
        try:
            async with asyncio.timeout(READY_WITHIN):
                await self._find_daemon(await self._connect())
        except TimeoutError:
            return UNRESPONSIVE
        except Exception as error:
            if not isinstance(error, _TROUBLES):
                logging.exception("The notification daemon cannot be asked")
            return NO_DAEMON if self._connected() else NO_BUS
        return None

    async def show(self, alert: Alert, clickable: bool) -> Outcome:
        daemon = self._daemon
        bus_id = self._bus_id
        if daemon is None or not self._connected():
            return NO_DAEMON
        unanswered = NO_ANSWER._replace(handle=self.handle_for(alert))

        async def post() -> str:
            handle = f"{self.name} {bus_id} {daemon.owner} {await daemon.post(alert, clickable)}"
            return handle + TIED if hints.is_tied(daemon.product, clickable) else handle

        posting = asyncio.create_task(post())
        if not (await asyncio.wait([posting], timeout=SHOW_WITHIN))[0]:
            # A frozen daemon shows the banner when it wakes, and only then gives its id.
            self._late[unanswered.handle] = posting
            return unanswered
        if error := posting.exception():
            return _rejection(error) or unanswered
        return submitted(posting.result())

    def handle_for(self, alert: Alert) -> str:
        """It has no id yet, and so shows only whether the banner has gone with its daemon."""
        owner = self._daemon.owner if self._daemon else "-"
        return f"{self.name} {self._bus_id} {owner} #{alert.token}"

    async def withdraw(self, handle: str) -> bool:
        if posting := self._late.get(handle):
            if not (await asyncio.wait([posting], timeout=READY_WITHIN))[0]:
                return False
            if not posting.exception() and not await self.withdraw(posting.result()):
                return False
            del self._late[handle]
        if not (posted := _parse(handle)) or posted.id is None:
            return True
        try:
            async with asyncio.timeout(READY_WITHIN):
                bus = await self._connect()
                if posted.bus == self._bus_id:  # Unique names start again with the bus.
                    if self._daemon and self._daemon.owner == posted.owner:
                        self._daemon.forget(posted.id)
                    await self._ask_to_close(bus, handle, posted)
        except TimeoutError:
            return False
        except _TROUBLES:  # The banner has gone with its bus.
            pass
        self._closing.pop(handle, None)
        return True

    async def is_gone(self, handle: str) -> bool:
        if not (self._daemon and (posted := _parse(handle))):
            return False
        if (posted.bus, posted.owner) != (self._bus_id, self._daemon.owner):
            return True
        return handle.endswith(TIED) and posted.id not in self._daemon.followed

    def showing(self) -> bool:
        daemon = self._daemon
        is_posting = not all(each.done() for each in self._late.values())
        return self._connected() and bool(daemon and (daemon.followed or is_posting))

    async def can_click(self) -> bool:
        if self._daemon is None:
            await self.ready()
        return bool(self._daemon and self._daemon.takes_clicks)

    async def checks(self) -> list[Check]:
        from agent_notify.channels.desktop.linux import checks

        return list(checks.of(self._daemon)) if self._daemon else []

    async def close(self) -> None:
        if self._bus and self._bus.connected:
            self._bus.disconnect()
        if self._watching:
            await self._watching

    async def _ask_to_close(self, bus: MessageBus, handle: str, posted: "_Posted") -> None:
        """It asks only once, since each further request would put a slow daemon further behind."""

        async def ask() -> None:
            with suppress(*_TROUBLES):  # The banner has gone already, or with its daemon.
                await call(bus, request(posted.owner, "CloseNotification", "u", posted.id))

        if handle not in self._closing:
            self._closing[handle] = asyncio.create_task(ask())
        await asyncio.shield(self._closing[handle])

    async def _watch(self, bus: MessageBus) -> None:
        with suppress(*_TROUBLES):
            await bus.wait_for_disconnect()  # type: ignore[no-untyped-call]
        self._on_reaction(Reaction("", "lost"))

    def _connected(self) -> bool:
        return bool(self._bus and self._bus.connected)

    async def _connect(self) -> MessageBus:
        async with self._lock:
            if self._bus is None or not self._bus.connected:
                self._daemon = None
                self._bus_id = ""
                self._bus = await MessageBus(self._address).connect()
                self._bus.add_message_handler(self._on_signal)
                self._watching = asyncio.create_task(self._watch(self._bus))
            if not self._bus_id:
                for rule in SIGNALS:
                    await call(self._bus, _request_to_the_bus("AddMatch", rule))
                self._bus_id = (await call(self._bus, _request_to_the_bus("GetId"))).body[0]
            return self._bus

    async def _find_daemon(self, bus: MessageBus) -> None:
        # This one call starts a daemon that the bus can start, shows it awake, and names it.
        greeting = await call(bus, request(SERVICE, "GetServerInformation"))
        async with self._lock:
            if self._daemon is None or self._daemon.owner != greeting.sender:
                offered = await call(bus, request(str(greeting.sender), "GetCapabilities"))
                self._daemon = Daemon(bus, greeting, offered.body[0], self._on_reaction)

    def _on_signal(self, signal: Message) -> None:
        if not self._daemon or signal.message_type is not MessageType.SIGNAL:
            return
        if signal.sender == self._daemon.owner:
            self._daemon.on_signal(signal)
        elif signal.sender == BUS and signal.body[:2] == [SERVICE, self._daemon.owner]:
            self._daemon = None
            self._on_reaction(Reaction("", "lost"))


class _Posted(NamedTuple):
    bus: str
    owner: str
    id: int | None  # It is None if the daemon has not answered.


def _parse(handle: str) -> _Posted | None:
    """None for another backend's handle."""
    match handle.removesuffix(TIED).split():
        case [Linux.name, bus, owner, banner]:
            return _Posted(bus, owner, int(banner) if banner.isdecimal() else None)
    return None


def _request_to_the_bus(member: str, *texts: str) -> Message:
    path = "/org/freedesktop/DBus"
    return Message(BUS, path, BUS, member, signature="s" * len(texts), body=list(texts))


def _rejection(error: BaseException) -> Outcome | None:
    """Only an answer proves that nothing was shown. NoReply means the daemon died holding it."""
    if not isinstance(error, DBusError) or error.type == ErrorType.NO_REPLY.value:
        return None
    gone = (ErrorType.SERVICE_UNKNOWN.value, ErrorType.NAME_HAS_NO_OWNER.value)
    return NO_DAEMON if error.type in gone else REFUSED
