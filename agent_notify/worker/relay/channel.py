"""The desktop channel, which on a machine that reports leads to the paired desktop."""

from agent_notify import terminals
from agent_notify.channels.base import Claim
from agent_notify.channels.desktop.banners import Banners
from agent_notify.channels.desktop.channel import DesktopChannel
from agent_notify.channels.relay import report, server
from agent_notify.channels.relay.report import Item
from agent_notify.core.notices import DETAILS, Alert, Notice, Outcome
from agent_notify.core.settings import Desktop
from agent_notify.core.terminal import Terminal, View
from agent_notify.store.history import History
from agent_notify.system.threads import in_thread
from agent_notify.worker.relay.outbox import Outbox

NAME = "relay"  # A handle is this, the wait's id, and then the handle of any local banner.


class RelayingDesktop(DesktopChannel):
    def __init__(
        self, settings: Desktop, banners: Banners, outbox: Outbox, history: History
    ) -> None:
        super().__init__(settings, banners)
        self._outbox, self._history = outbox, history

    async def ready(self) -> Outcome | None:
        return None if self._outbox.desktop() else await super().ready()

    async def send(self, alert: Alert, terminal: Terminal, claim: Claim) -> Outcome | None:
        notice = self._outbox.desktop() and self._history.notice(alert.token)
        if not notice or notice.host:
            return await super().send(alert, terminal, claim)
        view = await in_thread(terminals.view, terminal)
        is_local = not (view.connection or terminal.over_ssh) and await super().ready() is None
        if is_local and not (await in_thread(terminals.presence, terminal)).is_away:
            return await super().send(alert, terminal, claim)
        item = self._item(notice.for_kinds(self.rules.kinds), view)
        handle = f"{NAME} {item.id} " if notice.is_wait else ""
        if not claim(handle):
            return None
        relayed = await self._outbox.add(item)
        if relayed is server.RELAYED and not is_local:
            return relayed._replace(handle=handle)
        other = await super().send(alert, terminal, lambda own: claim(handle + own))
        if other and other.status != "rejected":
            item.told = other.reason == "terminal"
            explanation = relayed.explanation or other.explanation
            return other._replace(handle=handle + other.handle, explanation=explanation)
        if relayed is not server.RELAYED and item.id in self._outbox.waits:
            explanation = f"{relayed.explanation} It is sent when that is over."
            return Outcome("unknown", relayed.reason, explanation, handle=handle)
        return relayed._replace(handle=handle if relayed is server.RELAYED else "")

    async def withdraw(self, handle: str) -> None:
        if handle.startswith(f"{NAME} "):
            _, wait, handle = handle.split(" ", 2)
            if self._outbox.desktop():
                self._outbox.close(wait)
        if handle:
            await super().withdraw(handle)

    def _item(self, notice: Notice, view: View) -> Item:
        """It holds no more than this machine's own `detail` allows."""
        session = self._history.session(notice.session_key)
        item = Item(notice.token[: report.ID_LENGTH], notice.kind, notice.at)
        item.where, item.connection, item.mark, item.shown = view
        item.agent, item.session, item.headless = notice.agent, notice.session, notice.headless
        item.ended = bool(session and (session.ended or session.one_shot))
        item.length, item.cause = notice.length or 0, notice.cause
        level = DETAILS.index(self.rules.detail)
        if level >= DETAILS.index("project"):
            item.project, item.branch = notice.project, notice.branch
            item.name = session.given_name if session else ""
        if level >= DETAILS.index("title") or not notice.is_wait:
            item.title = notice.title
        if level >= DETAILS.index("full") or not notice.is_wait:
            item.text = notice.text
        return report.read_item(report.write_item(item))
