"""Puts a request's text and buttons on its alert, as far as the channel can safely show them."""

from agent_notify.channels.base import Channel
from agent_notify.channels.remote import RemoteChannel
from agent_notify.core import offers, wording
from agent_notify.core.notices import Alert, Notice
from agent_notify.core.offers import Button
from agent_notify.store.history import History
from agent_notify.worker.answering.answerables import Answerables
from agent_notify.worker.answering.phones import Phones


class Buttons:
    def __init__(self, history: History, answerables: Answerables, phones: Phones) -> None:
        self._history, self._answerables, self._phones = history, answerables, phones

    async def add(self, alert: Alert, notice: Notice, channel: Channel, detail: str) -> Alert:
        rules = channel.rules
        level = rules.answer if channel.has_buttons() else "off"
        if not notice.is_blocked or (level == "off" and detail != "request"):
            return alert
        found = await self._answerables.of(notice.session_key)
        # With several open, a person could not be sure which one a button is for.
        if len(found) != 1 or [found[0].request] != found[0].session.open_requests:
            return alert
        request, offer = found[0], found[0].route.offer
        if request.request.id != notice.request_id:
            return alert
        is_seen_whole = detail == "request" and offer.fits(rules.room)
        if detail == "request":
            shown = offer.shown()
            shown = shown if len(shown) <= rules.room else shown[: rules.room - 1] + "…"
            # The request comes first, so that nothing can push it out of sight.
            alert = alert._replace(body=f"{shown}\n{wording.session_name(notice)}".rstrip())
        may_approve = is_seen_whole and level == offers.APPROVE
        choices = [] if level == "off" else request.choices(may_approve)
        if len(choices) <= offers.MOST_BUTTONS:
            tokens = [self._answerables.new_token(request, each, channel.name) for each in choices]
            alert = alert._replace(buttons=tuple(map(Button, map(offer.label_of, choices), tokens)))
        if alert.buttons and isinstance(channel, RemoteChannel):
            self._phones.listen(channel)
        is_bound = alert.buttons or detail == "request"
        if is_bound and (stored := self._history.notice(notice.token)):
            stored.offered = [*stored.offered, channel.name]
            self._history.save_notice(stored)
        return alert
