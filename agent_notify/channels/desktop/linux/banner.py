"""One banner, which desktop-notifier posts, and whose click, press or close it tells us of.

By itself the library would connect to whoever has the daemon's name now, and add no hints of ours.
So it is handed an interface that leads to one run of the daemon, and that completes its call.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, cast

from dbus_fast import Variant
from dbus_fast.introspection import Arg, Interface, Method
from desktop_notifier import Button, Capability, Icon, Notification
from desktop_notifier.backends.dbus import DEFAULT_ACTION_KEY, DBusDesktopNotifier

from agent_notify.channels.desktop import library
from agent_notify.channels.desktop.backend import OnReaction, Reaction
from agent_notify.channels.desktop.linux import hints
from agent_notify.core.events import BLOCKED
from agent_notify.core.notices import Alert
from agent_notify.paths import APP
from agent_notify.text import dotted

NEVER_EXPIRES = 0
USUAL_TIME = -1
GO_THERE = "Go to terminal"  # Xfce makes a button of this, and so does Plasma in its history.
NOTIFY = ("s", "u", "s", "s", "s", "as", "a{sv}", "i")  # These are the types of its arguments.


@dataclass
class _Interface:
    """This is as much of dbus-fast's proxy as the library needs for sending."""

    notify: Callable[..., Awaitable[int]]
    hints: dict[str, Variant]
    click_label: str
    introspection = Interface(
        "org.freedesktop.Notifications", [Method("Notify", [*map(Arg, NOTIFY)])]
    )
    id = 0

    async def call_notify(self, *arguments: Any) -> int:
        *texts, actions, own_hints, timeout = arguments
        if actions[:1] == [DEFAULT_ACTION_KEY]:
            actions[1] = self.click_label
        self.id = await self.notify(*texts, actions, own_hints | self.hints, timeout)
        return self.id


class Banner(DBusDesktopNotifier):
    def __init__(self, alert: Alert, takes_clicks: bool, on_reaction: OnReaction) -> None:
        super().__init__(APP, Icon(path=hints.ICON))
        self.alert = alert
        self.activation = ""  # The daemon sends this token just before a click.
        self._on_reaction = on_reaction
        self._takes_clicks = takes_clicks
        self.on_dismissed = lambda token: on_reaction(Reaction(token, "closed"))
        self.on_button_pressed = lambda _, button: on_reaction(Reaction(button, "pressed"))

    async def post(
        self,
        notify: Callable[..., Awaitable[int]],
        body: str,
        more_hints: dict[str, Variant],
        whose: str,
    ) -> int:
        """Return the daemon's id for it. `whose` is added to the label of each action."""
        alert = self.alert
        interface = _Interface(notify, more_hints, dotted(GO_THERE, whose))
        self.interface = cast(Any, interface)
        buttons = [
            Button(dotted(each.label, whose), identifier=each.token) for each in alert.buttons
        ]
        notification = Notification(
            alert.title,
            body,
            buttons=tuple(buttons) if self._takes_clicks else (),
            timeout=NEVER_EXPIRES if alert.stays or alert.kind in BLOCKED else USUAL_TIME,
            identifier=alert.token,
        )
        await library.post(self.send, notification)
        self.interface = None  # Nothing more is sent, and thousands of banners may be open.
        return interface.id

    def take_action(self, banner_id: int, action: str) -> None:
        # This refers back to the banner. Set any earlier, it would keep every banner in memory
        # until Python's rare search for cycles.
        self.on_clicked = lambda token: self._on_reaction(
            Reaction(token, "clicked", self.activation)
        )
        self._on_action(banner_id, action)

    def take_close(self, banner_id: int, reason: int) -> None:
        self._on_closed(banner_id, reason)

    async def _get_capabilities(self) -> frozenset[Capability]:
        """The library would ask the daemon for each banner, and give Xfce's no way to click."""
        return frozenset([Capability.ON_CLICKED] if self._takes_clicks else [Capability.TITLE])
