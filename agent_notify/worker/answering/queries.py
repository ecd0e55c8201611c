"""What `answer`, `pick` and a toast's button ask of the worker."""

from typing import Any

from agent_notify import agents
from agent_notify.core import offers
from agent_notify.core.events import Origin
from agent_notify.core.notices import Outcome
from agent_notify.system import processes
from agent_notify.worker.answering.answerables import OUTCOMES, Answerable, Answerables
from agent_notify.worker.tracker import Tracker

Json = dict[str, Any]
ABOUT_ANSWERS = ("requests", "answer", "press")
BELOW_AN_AGENT = "Only a person may answer, and this command was run by an agent."


class AnswerQueries:
    def __init__(self, answerables: Answerables, tracker: Tracker) -> None:
        self._answerables, self._tracker = answerables, tracker

    async def reply(self, name: str, fields: Json, origin: Origin) -> Json:
        if self._is_below_an_agent(origin):
            return {"error": BELOW_AN_AGENT}
        if name == "press":
            outcome = await self._answerables.press(fields["token"], "desktop")
            return _receipt(outcome or OUTCOMES["too_late"])
        found = await self._answerables.of(fields["key"])
        if name == "requests":
            return {"requests": [_describe(each) for each in found]}
        request = next((each for each in found if each.id == fields["request"]), None)
        choice, place = fields["choice"], fields["place"]
        if request and choice in _choices(request):
            return _receipt(await self._answerables.answer(request, choice, place))
        reason = "not_offered" if request else "too_late"
        if session := self._tracker.sessions.get(fields["key"]):
            self._answerables.refuse(session, place, reason)
        return _receipt(OUTCOMES[reason])

    def _is_below_an_agent(self, origin: Origin) -> bool:
        """A sandbox that hides the caller's ancestors counts too."""
        processes.complete_ancestors(origin)
        if not processes.is_this_host(origin.host_id):
            return True
        for process in processes.existing(origin.ancestors):
            hosted = self._tracker.watchlist.by_pid.get(process.pid, {}).values()
            if any(not each.one_shot for each in hosted):
                return True
            name, arguments = processes.name(process), processes.arguments(process)
            everyone = map(agents.named, agents.NAMES)
            if any(each.arguments_if_own(name, arguments) is not None for each in everyone):
                return True
        return False


def _choices(request: Answerable) -> list[str]:
    return request.choices(request.route.offer.fits(offers.LONGEST))


def _describe(request: Answerable) -> Json:
    shown = request.route.offer.shown()
    text = shown if len(shown) <= offers.LONGEST else shown[: offers.LONGEST] + "…"
    kind = request.request.kind
    return {"request": request.id, "kind": kind, "text": text, "choices": _choices(request)}


def _receipt(outcome: Outcome) -> Json:
    return {"status": outcome.reason, "explanation": outcome.explanation}
