"""Banners over D-Bus, across restarts of the daemon and of the bus."""

import asyncio
from contextlib import suppress

from dbus_fast import DBusError, ErrorType, Message, MessageType
from dbus_fast.aio import MessageBus

from agent_notify.channels.desktop.backend import (
    NO_ANSWER,
    READY_WITHIN,
    REFUSED,
    SHOW_WITHIN,
    TIED,
    Backend,
    OnReaction,
    submitted,
)
from agent_notify.channels.desktop.linux import hints
from agent_notify.channels.desktop.linux.daemon import PATH, SERVICE, Daemon, call, request
from agent_notify.core.checks import Check
from agent_notify.core.notices import Alert, Outcome

BUS = "org.freedesktop.DBus"
SIGNALS = (
    f"type='signal',sender='{BUS}',member='NameOwnerChanged',arg0='{SERVICE}'",
    f"type='signal',path='{PATH}',interface='{SERVICE}'",
)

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
        self._withdrawing: set[asyncio.Task[None]] = set()

    async def ready(self) -> Outcome | None:
        try:
            async with asyncio.timeout(READY_WITHIN):
                await self._find_daemon(await self._connect())
        except TimeoutError:
            return UNRESPONSIVE
        except Exception:
            return NO_DAEMON if self._connected() else NO_BUS
        return None

    async def show(self, alert: Alert, clickable: bool) -> Outcome:
        daemon, bus_id = self._daemon, self._bus_id
        if daemon is None or not self._connected():
            return NO_DAEMON

        async def post() -> str:
            handle = f"{self.name} {bus_id} {daemon.owner} {await daemon.post(alert, clickable)}"
            return handle + TIED if hints.is_tied(daemon.product, clickable) else handle

        posting = asyncio.create_task(post())
        if not (await asyncio.wait([posting], timeout=SHOW_WITHIN))[0]:
            # A frozen daemon shows the banner when it wakes, and only then gives its id.
            self._late[self.handle_for(alert)] = posting
            return NO_ANSWER._replace(handle=self.handle_for(alert))
        error = posting.exception()
        return _failure(error) if error else submitted(posting.result())

    async def withdraw(self, handle: str) -> None:
        if posting := self._late.pop(handle, None):
            task = asyncio.create_task(self._withdraw_late(posting))
            self._withdrawing.add(task)
            task.add_done_callback(self._withdrawing.discard)
        if not handle.startswith(f"{self.name} "):
            return
        with suppress(Exception):
            _, bus_id, owner, banner = handle.removesuffix(TIED).split()
            async with asyncio.timeout(READY_WITHIN):
                bus = await self._connect()
                # Unique names start again with the bus.
                if bus_id != self._bus_id:
                    return
                if self._daemon and self._daemon.owner == owner:
                    self._daemon.forget(int(banner))
                await call(bus, request(owner, "CloseNotification", "u", int(banner)))

    async def _withdraw_late(self, posting: asyncio.Task[str]) -> None:
        with suppress(Exception):
            await self.withdraw(await posting)

    def showing(self) -> bool:
        daemon = self._daemon
        is_posting = self._withdrawing or not all(each.done() for each in self._late.values())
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
            with suppress(Exception):
                await self._bus.wait_for_disconnect()  # type: ignore[no-untyped-call]

    def _connected(self) -> bool:
        return bool(self._bus and self._bus.connected)

    async def _connect(self) -> MessageBus:
        async with self._lock:
            if self._bus is None or not self._bus.connected:
                self._daemon, self._bus_id = None, ""
                self._bus = await MessageBus(self._address).connect()
                self._bus.add_message_handler(self._on_signal)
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


def _request_to_the_bus(member: str, *texts: str) -> Message:
    path = "/org/freedesktop/DBus"
    return Message(BUS, path, BUS, member, signature="s" * len(texts), body=list(texts))


def _failure(error: BaseException) -> Outcome:
    """Only an answer proves that nothing was shown. NoReply means the daemon died holding it."""
    if not isinstance(error, DBusError) or error.type == ErrorType.NO_REPLY.value:
        return NO_ANSWER
    gone = (ErrorType.SERVICE_UNKNOWN.value, ErrorType.NAME_HAS_NO_OWNER.value)
    return NO_DAEMON if error.type in gone else REFUSED
