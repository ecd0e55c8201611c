"""The desktop channel, which on a machine that reports leads to the paired desktop."""

from agent_notify import terminals
from agent_notify.channels.base import Claim
from agent_notify.channels.desktop.banners import Banners
from agent_notify.channels.desktop.channel import DesktopChannel
from agent_notify.core.notices import DETAILS, WITHDRAWN, Alert, Notice, Outcome, Showing
from agent_notify.core.presence import Presence, Route, route
from agent_notify.core.settings import Desktop
from agent_notify.core.terminal import Terminal, View
from agent_notify.relay import server, wire
from agent_notify.relay.phones import OwnPhones
from agent_notify.relay.sender import NAME, Sender
from agent_notify.relay.wire import Item
from agent_notify.store.history import History
from agent_notify.system.threads import in_thread


class RelayingDesktop(DesktopChannel):
    def __init__(
        self,
        settings: Desktop,
        banners: Banners,
        sender: Sender,
        history: History,
        phones: OwnPhones,
    ) -> None:
        super().__init__(settings, banners)
        self._sender = sender
        self._history = history
        self._phones = phones

    def is_relaying(self) -> bool:
        return self._sender.desktop() is not None

    async def ready(self) -> Outcome | None:
        return None if self._sender.desktop() else await super().ready()

    async def send(self, alert: Alert, terminal: Terminal, claim: Claim) -> Outcome | None:
        notice = self._sender.desktop() and self._history.notice(alert.token)
        if not notice or notice.host:
            return await super().send(alert, terminal, claim)
        view = await in_thread(terminals.view, terminal)
        chosen = await self._route(terminal, view)
        if chosen == "local":
            return await super().send(alert, terminal, claim)
        item = self._item(notice.for_kinds(self.rules.kinds), view)
        item.pushed = await self._phones.will_send(notice)
        handle = f"{NAME} {item.id} " if notice.is_wait else ""
        if not claim(handle):
            return None
        relayed = await self._sender.add(item)
        if relayed is server.RELAYED and chosen == "relayed":
            return relayed._replace(handle=handle)
        other = await super().send(alert, terminal, lambda own: claim(handle + own))
        if other and other.status != "rejected":
            item.told = other.reason == "terminal"
            explanation = relayed.explanation or other.explanation
            return other._replace(handle=handle + other.handle, explanation=explanation)
        if relayed is not server.RELAYED and item.id in self._sender.waits:
            explanation = f"{relayed.explanation} It is sent when that is over."
            return Outcome("unknown", relayed.reason, explanation, handle=handle)
        return relayed._replace(handle=handle if relayed is server.RELAYED else "")

    async def withdraw(self, handle: str) -> Outcome:
        """The sender goes on trying by itself, until the desktop is told."""
        if handle.startswith(f"{NAME} "):
            _, wait, handle = handle.split(" ", 2)
            if self._sender.desktop():
                self._sender.close(wait)
        return await super().withdraw(handle) if handle else WITHDRAWN

    async def is_showing(self, handle: str) -> Showing:
        own = handle.split(" ", 2)[2] if handle.startswith(f"{NAME} ") else handle
        return await super().is_showing(own) if own else "there"

    async def _route(self, terminal: Terminal, view: View) -> Route:
        is_over_ssh = bool(view.connection) or terminal.over_ssh
        has_a_desktop = not is_over_ssh and await super().ready() is None
        presence = await in_thread(terminals.presence, terminal) if has_a_desktop else Presence()
        return route(is_over_ssh, has_a_desktop, presence)

    def _item(self, notice: Notice, view: View) -> Item:
        """It holds no more than this machine's own `detail` allows."""
        session = self._history.session(notice.session_key)
        item = Item(notice.token[: wire.ID_LENGTH], notice.kind, notice.at)
        item.where, item.connection, item.mark, item.shown = view
        item.agent = notice.agent
        item.session = notice.session
        item.headless = notice.headless
        item.ended = bool(session and (session.ended or session.one_shot))
        item.length = notice.length or 0
        item.cause = notice.cause
        level = DETAILS.index(self.rules.detail)
        if level >= DETAILS.index("project"):
            item.project = notice.project
            item.branch = notice.branch
            item.name = session.given_name if session else ""
        if level >= DETAILS.index("title") or not notice.is_wait:
            item.title = notice.title
        if level >= DETAILS.index("full") or not notice.is_wait:
            item.text = notice.text
        return wire.read_item(wire.write_item(item))
