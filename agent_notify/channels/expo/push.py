"""Expo push: every device, in batches, with every ticket checked."""

import time
from collections.abc import Iterator
from typing import Any

from agent_notify.channels import http
from agent_notify.channels.destination import Destination, Unusable, address, headers
from agent_notify.channels.expo import devices, tickets
from agent_notify.core.notices import Alert, Outcome
from agent_notify.errors import UserError
from agent_notify.fields import pick
from agent_notify.text import counted

_BATCH = 100
# Apple and Google take 4096 bytes in all, Expo's own wrapping included.
_MAX_BODY = 2400
_MAX_ID = 256
_PAUSES = (0.5, 1.0, 2.0)
_BUDGET = 10.0
_GARBLED = Outcome("unknown", "bad_reply", "Expo's answer does not say what became of it.")
_LATE = Outcome("rejected", "out_of_time", "Expo was too slow to be asked for every device.")
_REFUSALS = {
    "TOO_MANY_REQUESTS": Outcome("rejected", "throttled", "Expo's rate limit is used up.", 0),
    "UNAUTHORIZED": Outcome("rejected", "unauthorized", "Expo wants a valid push.access_token."),
    "VALIDATION_ERROR": Outcome("rejected", "refused", "Expo refused the request as invalid."),
    "PUSH_TOO_MANY_NOTIFICATIONS": Outcome("rejected", "refused", "Expo refused the batch's size."),
    "PUSH_TOO_MANY_EXPERIENCE_IDS": Outcome("rejected", "refused", "The devices' apps differ."),
}


def check(destination: Destination) -> str:
    address(destination)
    headers(destination)
    return f"Expo, {counted(len(_tokens(destination)), 'device')}"


def send(destination: Destination, alert: Alert) -> Outcome:
    tokens = _tokens(destination)
    end = time.monotonic() + _BUDGET
    outcomes: list[Outcome] = []
    for start in range(0, len(tokens), _BATCH):
        batch = tokens[start : start + _BATCH]
        outcomes += _push(destination, alert, batch, end, patient=bool(outcomes))
        if all(outcome.retry_after is not None for outcome in outcomes):
            return outcomes[0]
    return _summary(outcomes)


def _tokens(destination: Destination) -> list[str]:
    try:
        tokens = [device.token for device in devices.load(destination.state).devices]
    except UserError as error:
        raise Unusable("no_devices", "The devices cannot be read.", str(error)) from None
    if not tokens:
        raise Unusable("no_devices", "There is no device.", "Run `agent-notify device add TOKEN`.")
    return tokens


def _push(
    destination: Destination, alert: Alert, tokens: list[str], end: float, *, patient: bool
) -> list[Outcome]:
    """An outcome for each token. Once a batch is out the caller cannot retry, so this does."""
    if time.monotonic() > end:
        return [_LATE] * len(tokens)
    payload = [{"to": token, **_content(alert)} for token in tokens]
    for pause in (*_PAUSES, _BUDGET):
        outcome, data = tickets.call(destination, "send", payload)
        issued = pick(data, "data")
        if outcome.status == "submitted" and isinstance(issued, list):
            if len(issued) != len(tokens):
                return [_GARBLED] * len(tokens)
            return tickets.keep(destination, dict(zip(tokens, issued, strict=True)))
        outcome = _refusal(outcome, data)
        pause = max(pause, outcome.retry_after or 0)
        if outcome.retry_after is None or not patient or time.monotonic() + pause > end:
            break
        time.sleep(pause)
    outcomes: list[Outcome] = []
    for group in _by_app(data, tokens) if outcome.status == "rejected" else ():
        outcomes += _push(destination, alert, group, end, patient=True)
    return outcomes or [outcome] * len(tokens)


def _content(alert: Alert) -> dict[str, object]:
    return {
        "title": alert.title,
        "body": http.fit(alert.body, _MAX_BODY),
        "data": {
            "session": http.fit(alert.session, _MAX_ID),
            "kind": alert.kind,
            "request_id": http.fit(alert.request_id, _MAX_ID),
        },
        # Without these iOS is silent, and a dozing Android is late.
        **({} if alert.kind == "progress" else {"sound": "default", "priority": "high"}),
        "ttl": 3600,
        # Expo itself may deliver twice.
        "collapseId": alert.token,
        "tag": alert.token,
    }


def _refusal(outcome: Outcome, data: Any) -> Outcome:
    """Expo may put a refusal inside a 200."""
    if outcome.status == "unknown" or outcome.retry_after is not None:
        return outcome
    fallback = _GARBLED if outcome.status == "submitted" else outcome
    return _REFUSALS.get(str(pick(data, "errors", 0, "code")), fallback)


def _by_app(data: Any, tokens: list[str]) -> Iterator[list[str]]:
    """One request serves one app. Expo's refusal of a mixed one says which token is whose."""
    apps = pick(data, "errors", 0, "details")
    mixed = pick(data, "errors", 0, "code") == "PUSH_TOO_MANY_EXPERIENCE_IDS"
    if mixed and isinstance(apps, dict):
        app_of = {t: app for app, own in apps.items() if isinstance(own, list) for t in own}
        if len(names := dict.fromkeys(map(app_of.get, tokens))) > 1:
            yield from ([token for token in tokens if app_of.get(token) == app] for app in names)


def _summary(outcomes: list[Outcome]) -> Outcome:
    failures = [outcome for outcome in outcomes if outcome.status != "submitted"]
    if not failures:
        return outcomes[0]
    causes = " ".join(dict.fromkeys(outcome.explanation for outcome in failures))
    if taken := len(outcomes) - len(failures):
        count = f"Expo took it for {taken} of {len(outcomes)} devices."
        return Outcome("submitted", "partly_accepted", f"{count} {causes}")
    worst = next((outcome for outcome in failures if outcome.status == "unknown"), failures[0])
    return Outcome(worst.status, worst.reason, causes)
