"""What `answer`, `pick` and a toast's button ask of the worker."""

import json
from dataclasses import dataclass
from typing import Any

from agent_notify import agents
from agent_notify.answering import rules
from agent_notify.answering.buttons import DESKTOP, Buttons
from agent_notify.answering.open_requests import TOO_LATE, OpenRequest, OpenRequests
from agent_notify.core.events import Origin
from agent_notify.core.notices import Outcome
from agent_notify.spool import sealing
from agent_notify.system import processes
from agent_notify.worker.intake import Reply
from agent_notify.worker.tracker import Tracker

Json = dict[str, Any]
BELOW_AN_AGENT = "Only a person may answer, and this command was run by an agent."
FOUND_WITHIN = 8.0  # A person who asks would rather wait than be told that there is nothing.


@dataclass
class AnswerQueries:
    _requests: OpenRequests
    _buttons: Buttons
    _tracker: Tracker

    def replies(self) -> dict[str, Reply]:
        return dict.fromkeys(("requests", "answer", "press"), self._reply)

    async def _reply(self, query: Json, origin: Origin) -> Json:
        name = query["name"]
        fields = query["fields"]
        if self._is_below_an_agent(origin):
            return {"error": BELOW_AN_AGENT}
        if name == "press":
            pressed = await self._buttons.press(fields["token"], DESKTOP)
            return _receipt(pressed[0] if pressed else TOO_LATE)
        found = await self._requests.of(fields["key"], FOUND_WITHIN)
        if name == "answer":
            return _receipt(await self._answer(found, fields))
        reply = {"requests": [_describe(each) for each in found]}
        if "seal_with" not in fields:  # A `pick` of an earlier release may still be open.
            return reply
        return {"sealed": sealing.seal(fields["seal_with"], json.dumps(reply))}

    async def _answer(self, found: list[OpenRequest], fields: Json) -> Outcome:
        place = fields["place"]
        request = next((each for each in found if each.id == fields["request"]), None)
        if not request:
            if session := self._tracker.sessions.get(fields["key"]):
                self._requests.refuse(session, place, TOO_LATE)
            return TOO_LATE
        reason = fields.get("reason", "")
        outcome = await self._requests.answer(request, fields["choice"], place, reason)
        self._buttons.after_answer(request, outcome)
        return outcome

    def _is_below_an_agent(self, origin: Origin) -> bool:
        """A sandbox that hides the caller's ancestors counts too."""
        processes.complete_ancestors(origin)
        if not processes.is_this_host(origin.host_id):
            return True
        for process in processes.existing(origin.ancestors):
            hosted = self._tracker.watchlist.by_pid.get(process.pid, {}).values()
            if any(not each.one_shot for each in hosted):
                return True
            name = processes.name(process)
            arguments = processes.arguments(process)
            everyone = map(agents.named, agents.NAMES)
            if any(each.arguments_if_own(name, arguments) is not None for each in everyone):
                return True
        return False


def _describe(request: OpenRequest) -> Json:
    shown = request.shown_in(rules.TERMINAL)
    return {
        "request": request.id,
        "kind": request.request.kind,
        "text": shown.text,
        "choices": shown.choices,
        "gap": shown.gap,
        "takes_reason": request.route.offer.takes_reason,
    }


def _receipt(outcome: Outcome) -> Json:
    return {"status": outcome.reason, "explanation": outcome.explanation}
