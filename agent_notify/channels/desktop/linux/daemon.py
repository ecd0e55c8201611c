"""One run of a freedesktop notification daemon.

Banner ids start again with each run, so everything here is addressed to the run's unique name on
the bus. It can then neither close a later run's banners nor be given their clicks.
"""

import asyncio
import html
from collections.abc import Callable
from typing import Any, Self

from dbus_fast.aio import MessageBus
from desktop_notifier import Capability, Icon
from desktop_notifier.backends.dbus import DBusDesktopNotifier

from agent_notify.channels.desktop import library
from agent_notify.channels.desktop.backend import ICON
from agent_notify.core.notices import Alert
from agent_notify.paths import APP

SERVICE = "org.freedesktop.Notifications"
PATH = "/org/freedesktop/Notifications"


class Daemon:
    def __init__(self, owner: str, interface: Any, on_click: Callable[[str], None]) -> None:
        self.owner = owner
        self.clickable: dict[int, str] = {}  # The token of each banner that a click leads from.
        self.takes_clicks = False
        self._markup = False
        self._on_click = on_click
        # A banner that a rule hides can close before its sender has seen its id.
        self._closed_while_posting: dict[str, set[int]] = {}
        self._notifier = DBusDesktopNotifier(APP, Icon(path=ICON))
        self._notifier.interface = interface
        if hasattr(interface, "on_notification_closed"):
            interface.on_notification_closed(self._on_closed)
        if hasattr(interface, "on_action_invoked"):
            interface.on_action_invoked(self._on_action)

    @classmethod
    async def connect(cls, bus: MessageBus, owner: str, on_click: Callable[[str], None]) -> Self:
        proxy = bus.get_proxy_object(owner, PATH, await bus.introspect(owner, PATH))
        interface: Any = proxy.get_interface(SERVICE)
        daemon = cls(owner, interface, on_click)
        offered, usable = await asyncio.gather(
            interface.call_get_capabilities(), daemon._notifier.get_capabilities()
        )
        daemon._markup = "body-markup" in offered
        daemon.takes_clicks = "actions" in offered and Capability.ON_CLICKED in usable
        return daemon

    async def post(self, alert: Alert, clickable: bool) -> int:
        """The daemon's id for the banner."""
        if self._markup:
            alert = alert._replace(body=html.escape(alert.body, quote=False))
        closed = self._closed_while_posting[alert.token] = set()
        try:
            await library.post(self._notifier.send, alert)
        finally:
            del self._closed_while_posting[alert.token]
        # The library keeps the id private, and would hold every banner for ever.
        self._notifier._clear_notification_from_cache(alert.token)
        ids = self._notifier._platform_to_interface_notification_identifier
        banner = ids.inverse.pop(alert.token)
        if clickable and self.takes_clicks and banner not in closed:
            self.clickable[banner] = alert.token
        return banner

    def _on_closed(self, banner: int, _reason: int) -> None:
        self.clickable.pop(banner, None)
        for closed in self._closed_while_posting.values():
            closed.add(banner)

    def _on_action(self, banner: int, _action: str) -> None:
        if token := self.clickable.pop(banner, None):
            self._on_click(token)
