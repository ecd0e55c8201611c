"""One run of a freedesktop notification daemon.

Banner ids start again with each run, so everything here is addressed to the run's unique name on
the bus. It can then neither close a later run's banners nor be given their clicks.
"""

import asyncio
import html
from collections import Counter
from pathlib import Path
from typing import Any, Self

from dbus_fast.aio import MessageBus
from desktop_notifier import Capability, Icon
from desktop_notifier.backends.dbus import DBusDesktopNotifier

from agent_notify.channels.desktop import library
from agent_notify.channels.desktop.backend import OnReaction
from agent_notify.core.events import KINDS
from agent_notify.core.notices import Alert
from agent_notify.paths import APP

SERVICE = "org.freedesktop.Notifications"
PATH = "/org/freedesktop/Notifications"
CLOSED_BY_USER = 2
ICON = Path(__file__).with_name(
    "icon.png"
)  # It is small, since dunst shows an icon at its own size.


class Daemon:
    def __init__(self, owner: str, interface: Any, on_reaction: OnReaction) -> None:
        self.owner = owner
        self.followed: dict[int, Alert] = {}  # The banners whose click or close matters, by id.
        self._texts: Counter[tuple[str, str]] = Counter()  # How many of those have each text.
        self._repeats: Counter[tuple[str, str]] = Counter()  # How many have had it, without a gap.
        self.takes_clicks = False
        self._markup = False
        self._on_reaction = on_reaction
        # A banner that a rule hides can close before its sender has seen its id.
        self._closed_while_posting: dict[str, set[int]] = {}
        self._notifier = DBusDesktopNotifier(APP, Icon(path=ICON))
        self._notifier.interface = interface
        if hasattr(interface, "on_notification_closed"):
            interface.on_notification_closed(self._on_closed)
        if hasattr(interface, "on_action_invoked"):
            interface.on_action_invoked(self._on_action)

    @classmethod
    async def connect(cls, bus: MessageBus, owner: str, on_reaction: OnReaction) -> Self:
        proxy = bus.get_proxy_object(owner, PATH, await bus.introspect(owner, PATH))
        interface: Any = proxy.get_interface(SERVICE)
        daemon = cls(owner, interface, on_reaction)
        offered, usable = await asyncio.gather(
            interface.call_get_capabilities(), daemon._notifier.get_capabilities()
        )
        daemon._markup = "body-markup" in offered
        daemon.takes_clicks = "actions" in offered and Capability.ON_CLICKED in usable
        return daemon

    async def post(self, alert: Alert, clickable: bool) -> int:
        """The daemon's id for the banner."""
        body = self._distinct_body(alert)
        if self._markup:
            body = html.escape(body, quote=False)
        closed = self._closed_while_posting[alert.token] = set()
        try:
            await library.post(self._notifier.send, alert._replace(body=body))
        except BaseException:
            self._release_text(alert)
            raise
        finally:
            del self._closed_while_posting[alert.token]
        # The library keeps the id private, and would hold every banner for ever.
        self._notifier._clear_notification_from_cache(alert.token)
        ids = self._notifier._platform_to_interface_notification_identifier
        banner = ids.inverse.pop(alert.token)
        matters = clickable and (self.takes_clicks or alert.kind in KINDS)
        if matters and banner not in closed:
            self.followed[banner] = alert
        else:
            self._release_text(alert)
        return banner

    def forget(self, banner: int) -> Alert | None:
        alert = self.followed.pop(banner, None)
        if alert:
            self._release_text(alert)
        return alert

    def _distinct_body(self, alert: Alert) -> str:
        """Daemons merge or refuse a banner with the text of another, so such a wait is numbered.

        Sessions have distinct names, so this is for banners that leave the name out.
        """
        text = alert.title, alert.body
        self._texts[text] += 1
        self._repeats[text] += 1
        if self._repeats[text] == 1 or alert.kind not in KINDS:
            return alert.body
        return f"{alert.body} ({self._repeats[text]})".lstrip()

    def _release_text(self, alert: Alert) -> None:
        text = alert.title, alert.body
        self._texts[text] -= 1
        if not self._texts[text]:
            del self._texts[text], self._repeats[text]

    def _on_closed(self, banner: int, reason: int) -> None:
        for closed in self._closed_while_posting.values():
            closed.add(banner)
        if (alert := self.forget(banner)) and reason == CLOSED_BY_USER:
            self._on_reaction(alert.token, "closed")

    def _on_action(self, banner: int, _action: str) -> None:
        if alert := self.forget(banner):
            self._on_reaction(alert.token, "clicked")
