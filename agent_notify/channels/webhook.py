"""http(s)://: one POST of the JSON that docs/phone.md describes."""

from agent_notify.channels import http
from agent_notify.channels.destination import Destination, address, bad_url, headers
from agent_notify.core.notices import Alert, Outcome

VERSION = 1
# These hand out https:// addresses, but read only a format of their own.
_OWN_FORMAT = {
    "hooks.slack.com": "slack://",
    "discord.com": "discord://",
    "api.telegram.org": "tgram://",
    "ntfy.sh": "ntfys://",
}


def check(destination: Destination) -> str:
    url = address(destination)
    if (scheme := _OWN_FORMAT.get(url.hostname or "")) and not url.path.startswith("/triggers/"):
        raise bad_url(destination, f"This service needs its URL in the {scheme} form.")
    headers(destination)
    return "JSON webhook"


def send(destination: Destination, alert: Alert) -> Outcome:
    check(destination)
    with_ids = destination.rules.detail != "none"
    payload = {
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
    url = address(destination).geturl()
    return http.request("POST", url, headers(destination), payload).outcome
