"""One run of a freedesktop notification daemon.

Banner ids start again with each run, so everything here is addressed to the run's unique name on
the bus. It can then neither close a later run's banners nor be given their clicks.
"""

import html
from collections import Counter

from dbus_fast import DBusError, Message, MessageFlag, MessageType
from dbus_fast.aio import MessageBus

from agent_notify.channels.desktop.backend import OnReaction
from agent_notify.channels.desktop.linux import hints
from agent_notify.channels.desktop.linux.banner import NOTIFY, Banner
from agent_notify.core.events import KINDS
from agent_notify.core.notices import Alert
from agent_notify.text import label

SERVICE = "org.freedesktop.Notifications"
PATH = "/org/freedesktop/Notifications"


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
        self._bus = bus
        self._on_reaction = on_reaction
        self.owner = str(greeting.sender)
        self.product, _vendor, self.version, *_ = greeting.body
        self.takes_clicks = "actions" in capabilities
        self._takes_markup = "body-markup" in capabilities
        self.followed: dict[int, Banner] = {}  # A click or close matters for these, by their ids.
        self._texts: Counter[tuple[str, str]] = Counter()  # How many of those have each text.
        self._repeats: Counter[tuple[str, str]] = Counter()  # How many have had it, without a gap.
        # A banner that a rule hides can close before its sender has seen its id.
        self._closed_while_posting: dict[str, set[int]] = {}

    async def post(self, alert: Alert, clickable: bool) -> int:
        """The daemon's id for the banner."""
        body = self._distinct_body(alert)
        # dunst lists the actions of all banners in one menu, with no more than each one's title.
        is_in_a_menu = self.product == hints.DUNST and alert.buttons
        whose = (alert.session_name or label(body, 60)) if is_in_a_menu else ""
        text = html.escape(body, quote=False) if self._takes_markup else body
        own_hints = hints.for_banner(self.product, clickable, is_wait=alert.kind in KINDS)
        banner = Banner(alert, clickable and self.takes_clicks, self._on_reaction)
        closed = self._closed_while_posting[alert.token] = set()
        try:
            banner_id = await banner.post(self._notify, text, own_hints, whose)
        except BaseException:
            self._release_text(alert)
            raise
        finally:
            del self._closed_while_posting[alert.token]
        matters = clickable and (self.takes_clicks or alert.kind in KINDS)
        if matters and banner_id not in closed:
            self.followed[banner_id] = banner
        else:
            self._release_text(alert)
        return banner_id

    def forget(self, banner_id: int) -> Banner | None:
        banner = self.followed.pop(banner_id, None)
        if banner:
            self._release_text(banner.alert)
        return banner

    def on_signal(self, signal: Message) -> None:
        match signal.member, signal.body:
            case "NotificationClosed", [banner_id, reason]:
                self._on_closed(banner_id, reason)
            case "ActivationToken", [banner_id, activation] if banner_id in self.followed:
                self.followed[banner_id].activation = activation
            case "ActionInvoked", [banner_id, action]:
                self._on_click(banner_id, action)

    async def _notify(self, *arguments: object) -> int:
        reply = await call(self._bus, request(self.owner, "Notify", "".join(NOTIFY), *arguments))
        return int(reply.body[0])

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

    def _on_closed(self, banner_id: int, reason: int) -> None:
        for closed in self._closed_while_posting.values():
            closed.add(banner_id)
        if banner := self.forget(banner_id):
            banner.take_close(banner_id, reason)

    def _on_click(self, banner_id: int, action: str) -> None:
        if not (banner := self.forget(banner_id)):
            return
        banner.take_action(banner_id, action)
        if self.product == hints.PLASMA:  # It keeps a resident banner after its click.
            close = request(self.owner, "CloseNotification", "u", banner_id)
            close.flags = MessageFlag.NO_REPLY_EXPECTED
            self._bus.send(close)
