"""One run of a freedesktop notification daemon.

Banner ids start again with each run, so everything here is addressed to the run's unique name on
the bus. It can then neither close a later run's banners nor be given their clicks.
"""

import html
from collections import Counter

from dbus_fast import DBusError, Message, MessageFlag, MessageType
from dbus_fast.aio import MessageBus

from agent_notify.channels.desktop.backend import OnReaction, Reaction
from agent_notify.channels.desktop.linux import hints
from agent_notify.core.events import BLOCKED, KINDS
from agent_notify.core.notices import Alert
from agent_notify.paths import APP

SERVICE = "org.freedesktop.Notifications"
PATH = "/org/freedesktop/Notifications"
CLOSED_BY_USER = 2
NEVER_EXPIRES, USUAL_TIME = 0, -1
# Xfce makes a button of this label, and so does Plasma in its history.
GO_THERE = ["default", "Go to terminal"]


async def call(bus: MessageBus, message: Message) -> Message:
    reply = await bus.call(message)
    if reply.message_type is MessageType.ERROR:
        raise DBusError(str(reply.error_name), "")
    return reply


def request(to: str, member: str, signature: str = "", *body: object) -> Message:
    return Message(to, PATH, SERVICE, member, signature=signature, body=list(body))


class Daemon:
    def __init__(
        self, bus: MessageBus, greeting: Message, capabilities: list[str], on_reaction: OnReaction
    ) -> None:
        """`greeting` is its reply to GetServerInformation."""
        self._bus, self._on_reaction = bus, on_reaction
        self.owner = str(greeting.sender)
        self.product, _vendor, self.version, *_ = greeting.body
        self.takes_clicks = "actions" in capabilities
        self._takes_markup = "body-markup" in capabilities
        self.followed: dict[int, Alert] = {}  # The banners whose click or close matters, by id.
        self._texts: Counter[tuple[str, str]] = Counter()  # How many of those have each text.
        self._repeats: Counter[tuple[str, str]] = Counter()  # How many have had it, without a gap.
        # A banner that a rule hides can close before its sender has seen its id.
        self._closed_while_posting: dict[str, set[int]] = {}
        self._activation = (0, "")  # A banner's id, and the token that came just before its click.

    async def post(self, alert: Alert, clickable: bool) -> int:
        """The daemon's id for the banner."""
        body = self._distinct_body(alert)
        buttons = [part for each in alert.buttons for part in (each.token, each.label)]
        fields = (
            *(APP, 0, hints.ICON.as_uri(), alert.title),
            html.escape(body, quote=False) if self._takes_markup else body,
            [*GO_THERE, *buttons] if clickable and self.takes_clicks else [],
            hints.for_banner(self.product, clickable, is_wait=alert.kind in KINDS),
            NEVER_EXPIRES if alert.stays or alert.kind in BLOCKED else USUAL_TIME,
        )
        closed = self._closed_while_posting[alert.token] = set()
        try:
            reply = await call(self._bus, request(self.owner, "Notify", "susssasa{sv}i", *fields))
        except BaseException:
            self._release_text(alert)
            raise
        finally:
            del self._closed_while_posting[alert.token]
        banner: int = reply.body[0]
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

    def on_signal(self, signal: Message) -> None:
        match signal.member, signal.body:
            case "NotificationClosed", [banner, reason]:
                self._on_closed(banner, reason)
            case "ActivationToken", [banner, activation]:
                self._activation = banner, activation
            case "ActionInvoked", [banner, action]:
                self._on_click(banner, action)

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
            self._on_reaction(Reaction(alert.token, "closed"))

    def _on_click(self, banner: int, action: str) -> None:
        if not (alert := self.forget(banner)):
            return
        activation = self._activation[1] if self._activation[0] == banner else ""
        if any(action == button.token for button in alert.buttons):
            self._on_reaction(Reaction(action, "pressed"))
        else:
            self._on_reaction(Reaction(alert.token, "clicked", activation))
        if self.product == hints.PLASMA:  # It keeps a resident banner after its click.
            close = request(self.owner, "CloseNotification", "u", banner)
            close.flags = MessageFlag.NO_REPLY_EXPECTED
            self._bus.send(close)
