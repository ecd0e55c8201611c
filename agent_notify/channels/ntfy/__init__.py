"""ntfy(s)://[USER:PASSWORD@ or TOKEN@]HOST/TOPIC: published natively, so it can be cleared."""

import base64

from agent_notify.channels import http
from agent_notify.channels.destination import Destination, address, bad_url, headers
from agent_notify.channels.ntfy.client import TOPIC, Client, again_if_busy, parse_address
from agent_notify.core.checks import Check
from agent_notify.core.events import BLOCKED
from agent_notify.core.notices import SHOWING_REQUESTS, WITHDRAWN, Alert, Outcome

# From 4096 bytes ntfy takes a message for an attachment.
_MAX_MESSAGE = 4095
UNREAD_ANSWERS = (
    "The server does not let this user read the answers. Give it read access to TOPIC-answers."
)
UNWRITTEN_ANSWERS = (
    "The server refuses a press. On the server, run `ntfy access everyone TOPIC-answers write`."
)
CANNOT_CLEAR = Outcome("suppressed", "cannot_clear", "The server refuses, and may be too old.")
_PRIORITY = {"failed": 4, "progress": 2}


def check(destination: Destination) -> str:
    locate(destination)
    return "ntfy topic"


def send(destination: Destination, alert: Alert) -> Outcome:
    client, topic = locate(destination)
    # ntfy shows an empty message as "triggered", and the secret topic in place of a missing title.
    has_body = bool(alert.body.strip())
    title, body = (alert.title, alert.body) if has_body else ("agent-notify", alert.title)
    payload: dict[str, object] = {
        "topic": topic,
        "title": _literal(title),
        "message": http.fit(body, _MAX_MESSAGE),
        "priority": 4 if alert.urgent else _PRIORITY.get(alert.kind, 3),
        "sequence_id": alert.token,
    }
    if alert.buttons:
        # Every reader of the topic can read a button, so it carries no credential.
        url = client.as_a_stranger().url(answers_topic(topic))
        press = {"action": "http", "url": url, "method": "POST"}
        payload["actions"] = [
            {**press, "label": each.label, "body": each.token, "clear": True}
            for each in alert.buttons
        ]
    outcome, data = client.request("POST", "", payload)
    if outcome.status == "submitted" and not (isinstance(data, dict) and "id" in data):
        outcome = Outcome("unknown", "bad_reply", "The answer was not ntfy's. Check the URL.")
    if outcome.status == "unknown" and alert.kind in BLOCKED:
        outcome = _to_be_repeated(outcome)
    return outcome if outcome.status == "rejected" else outcome._replace(handle=alert.token)


def withdraw(destination: Destination, handle: str) -> Outcome:
    if not destination.clears:
        return Outcome("suppressed", "clear_off", f"{destination.name}.clear is false.")
    client, topic = locate(destination)
    outcome, _ = again_if_busy(lambda: client.request("PUT", f"{topic}/{handle}/clear"))
    if outcome.reason == "refused":
        return CANNOT_CLEAR
    return WITHDRAWN if outcome.status == "submitted" else _to_be_repeated(outcome)


def answer_checks(destination: Destination) -> list[Check]:
    """For a topic that gets requests or buttons. This asks the server who may do what."""
    name = destination.name
    has_buttons = destination.rules.answer != "off"
    if _is_open_to_strangers(destination):
        harm = "read it, and press its buttons" if has_buttons else "read your agents' requests"
        detail = f"Anyone who learns the topic's name may be able to {harm}."
        fix = "Keep its name secret. To be sure, use an ntfy account or server that needs a login."
        found = [Check(name, "answer", "note", detail, fix)]
    else:
        found = [Check(name, "answer", "ok", "Only its users can read the topic.")]
    if destination.rules.answer == "approve" and destination.rules.detail not in SHOWING_REQUESTS:
        detail = "It gets only Deny, since Approve needs the request to be shown."
        fix = f"Run `agent-notify config set {name}.detail request`."
        found.append(Check(name, "approve", "note", detail, fix))
    if has_buttons and (fault := fault_of_buttons(destination)):
        cause, _, fix = fault.partition(". ")
        found.append(Check(name, "buttons", "broken", f"{cause}.", fix))
    return found


def fault_of_buttons(destination: Destination) -> str:
    """Why the server would not carry a press, if it says so. Nothing is published."""
    client, topic = locate(destination)
    if client.may_read(answers_topic(topic)).reason == "unauthorized":
        return UNREAD_ANSWERS
    return "" if client.as_a_stranger().may_write(answers_topic(topic)) else UNWRITTEN_ANSWERS


def answers_topic(topic: str) -> str:
    return f"{topic[:56]}-answers"


def locate(destination: Destination) -> tuple[Client, str]:
    """A client for the destination's server, and its topic. Raises Unusable."""
    url = parse_address(address(destination).geturl())
    root, _, topic = url.path.rpartition("/") if url else ("", "", "")
    if not (url and TOPIC.fullmatch(topic)):
        cause = "ntfy needs ntfys://HOST/TOPIC, with a topic of 1 to 64 letters, digits, - and _."
        raise bad_url(destination, cause)
    client = Client(url._replace(path=root), destination.env, headers(destination))
    return client.with_token_of_its_address(), topic


def _to_be_repeated(outcome: Outcome) -> Outcome:
    """A request that may have arrived is usually not made again, but these do no harm twice."""
    return outcome._replace(explanation=outcome.explanation.removesuffix(f" {http.MAYBE}"))


def _is_open_to_strangers(destination: Destination) -> bool:
    client, topic = locate(destination)
    stranger = client.as_a_stranger()
    return client == stranger or stranger.may_read(topic).reason != "unauthorized"


def _literal(title: str) -> str:
    # ntfy reads a title as a mail header, in which "=?" starts an encoded word.
    return f"=?UTF-8?B?{base64.b64encode(title.encode()).decode()}?=" if "=?" in title else title
