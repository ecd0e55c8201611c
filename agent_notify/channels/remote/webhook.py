"""http(s)://: one POST of the JSON that docs/phone.md describes."""

from agent_notify.channels.remote import transport
from agent_notify.channels.remote.destination import Destination, address, bad_url, headers
from agent_notify.model import Message, Outcome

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


def send(destination: Destination, message: Message) -> Outcome:
    check(destination)
    with_ids = destination.detail != "none"
    payload = {
        "version": VERSION,
        "id": message.token,
        "kind": message.kind,
        "urgent": message.urgent,
        "title": message.title,
        "body": message.body,
        "agent": message.agent,
        "session": message.session if with_ids else "",
        "request_id": message.request_id if with_ids else "",
    }
    url = address(destination).geturl()
    return transport.request("POST", url, headers(destination), payload).outcome
