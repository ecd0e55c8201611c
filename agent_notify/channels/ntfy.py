"""ntfy(s)://[USER:PASSWORD@ or TOKEN@]HOST/TOPIC: published natively, so it can be cleared."""

import base64
import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from urllib.parse import SplitResult, unquote

from agent_notify.channels import http
from agent_notify.channels.destination import Destination, address, bad_url, headers
from agent_notify.core.checks import Check
from agent_notify.core.notices import Alert, Outcome
from agent_notify.fields import text

# From 4096 bytes ntfy takes a message for an attachment.
_MAX_MESSAGE = 4095
SILENCE = 100.0  # The server sends a line at least every 45 seconds.
# With its stock cache, the server answers 500 when a read of that cache and a write overlap.
BUSY_PAUSES = (0.05, 0.2, 0.5, 1.0)
_PRIORITY = {"failed": 4, "progress": 2}


def check(destination: Destination) -> str:
    _locate(destination)
    return "ntfy topic"


def send(destination: Destination, alert: Alert) -> Outcome:
    server, topic, credentials = _locate(destination)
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
        press = {"action": "http", "url": answers_url(destination), "method": "POST"}
        payload["actions"] = [
            {**press, "label": each.label, "body": each.token, "clear": True}
            for each in alert.buttons
        ]
    outcome, data = http.request("POST", server.geturl(), credentials, destination.env, payload)
    if outcome.status == "submitted" and not (isinstance(data, dict) and "id" in data):
        outcome = Outcome("unknown", "bad_reply", "The answer was not ntfy's. Check the URL.")
    return outcome if outcome.status == "rejected" else outcome._replace(handle=handle_for(alert))


def handle_for(alert: Alert) -> str:
    return alert.token


def withdraw(destination: Destination, handle: str) -> None:
    server, topic, credentials = _locate(destination)
    url = server._replace(path=f"{server.path}{topic}/{handle}/clear")
    again_if_busy(lambda: http.request("PUT", url.geturl(), credentials, destination.env))


def again_if_busy(request: Callable[[], http.Reply]) -> http.Reply:
    """Only for a request that does no harm if it takes effect twice."""
    for pause in BUSY_PAUSES:
        if (reply := request()).outcome.reason != "server_error":
            return reply
        time.sleep(pause)
    return request()


def presses(destination: Destination, since: float) -> Iterator[tuple[str, float, str]]:
    """The id, time and text of what buttons have sent since then. Other lines have no text."""
    server, topic, credentials = _locate(destination)
    url = server._replace(path=f"{server.path}{_answers_topic(topic)}/json")
    query = "&".join(filter(None, [url.query, f"since={int(since)}"]))
    address = url._replace(query=query).geturl()
    with closing(http.lines(address, credentials, destination.env, SILENCE)) as lines:
        for line in lines:
            with suppress(ValueError, RecursionError):
                data = json.loads(line)
                yield text(data, "id"), float(text(data, "time")), text(data, "message")


def answer_checks(destination: Destination) -> list[Check]:
    """This asks the server whether it lets a stranger read the topic."""
    server, topic, credentials = _locate(destination)
    is_open = not (credentials or server.username or server.query)
    if not is_open:
        url = f"{_without_credentials(server)}{topic}/auth"
        is_open = http.request("GET", url, {}, destination.env).outcome.reason != "unauthorized"
    if not is_open:
        return [Check(destination.name, "answer", "ok", "Only its users can read the topic.")]
    detail = "Anyone who learns the topic's name may be able to read it, and press its buttons."
    fix = "Reserve the topic, or use a server that denies strangers."
    return [Check(destination.name, "answer", "note", detail, fix)]


def _answers_topic(topic: str) -> str:
    return f"{topic[:56]}-answers"


def answers_url(destination: Destination) -> str:
    server, topic, _ = _locate(destination)
    return f"{_without_credentials(server)}{_answers_topic(topic)}"


def _without_credentials(server: SplitResult) -> str:
    return server._replace(netloc=server.netloc.rpartition("@")[2], query="", fragment="").geturl()


def _literal(title: str) -> str:
    # ntfy reads a title as a mail header, in which "=?" starts an encoded word.
    return f"=?UTF-8?B?{base64.b64encode(title.encode()).decode()}?=" if "=?" in title else title


def _locate(destination: Destination) -> tuple[SplitResult, str, dict[str, str]]:
    url = address(destination)
    root, _, topic = url.path.rstrip("/").rpartition("/")
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", topic):
        cause = "ntfy needs ntfys://HOST/TOPIC, with a topic of 1 to 64 letters, digits, - and _."
        raise bad_url(destination, cause)
    credentials = headers(destination)
    if url.username and url.password is None:
        credentials["Authorization"] = f"Bearer {unquote(url.username)}"
        url = url._replace(netloc=url.netloc.rpartition("@")[2])
    scheme = "https" if url.scheme == "ntfys" else "http"
    return url._replace(scheme=scheme, path=f"{root}/"), topic, credentials
