"""http(s)://: one POST of the JSON that docs/phone.md describes."""

import re

from agent_notify.channels import http
from agent_notify.channels.destination import Destination, Unusable, address, bad_url, headers
from agent_notify.core.notices import Alert, Outcome
from agent_notify.fields import pick

VERSION = 1
IS_NTFY = "This is an ntfy topic, which shows a webhook as raw JSON."
USE_NTFY = (
    "Give its address to `agent-notify setup --phone URL`, or write it as ntfys://HOST/TOPIC."
)
# These hand out https:// addresses, but read only a format of their own.
_OWN_FORMAT = {
    "hooks.slack.com": "slack://",
    "discord.com": "discord://",
    "api.telegram.org": "tgram://",
}


def check(destination: Destination) -> str:
    url = address(destination)
    if (scheme := _OWN_FORMAT.get(url.hostname or "")) and not url.path.startswith("/triggers/"):
        raise bad_url(destination, f"This service needs its URL in the {scheme} form.")
    if url.hostname == "ntfy.sh":
        raise Unusable("bad_url", IS_NTFY, USE_NTFY)
    headers(destination)
    return "JSON webhook"


def may_be_ntfy(destination: Destination) -> bool:
    """Only an answer from the server could show it for certain."""
    url = address(destination)
    is_topic = url.scheme in ("http", "https") and re.fullmatch(r"/[\w-]{1,64}/?", url.path)
    return bool(is_topic and re.search("ntfy|phone", f"{url.hostname} {destination.name}"))


def as_json(alert: Alert, detail: str) -> dict[str, object]:
    with_ids = detail != "none"
    return {
        "version": VERSION,
        "id": alert.token,
        "kind": alert.kind,
        "urgent": alert.urgent,
        "title": alert.title,
        "body": alert.body,
        "agent": alert.agent,
        "session": alert.session if with_ids else "",
        "request_id": alert.request_id if with_ids else "",
    }


def send(destination: Destination, alert: Alert) -> Outcome:
    check(destination)
    payload = as_json(alert, destination.rules.detail)
    url = address(destination).geturl()
    outcome, reply = http.request("POST", url, headers(destination), destination.env, payload)
    if outcome.status == "submitted" and pick(reply, "event") == "message" and pick(reply, "topic"):
        return outcome._replace(reason="sent_as_json", explanation=f"{IS_NTFY} {USE_NTFY}")
    return outcome
