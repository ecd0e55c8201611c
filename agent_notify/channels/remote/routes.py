"""Which module carries a destination's messages."""

from typing import Protocol

from agent_notify.channels.remote import expo, ntfy, services, webhook
from agent_notify.channels.remote.destination import Destination, expand
from agent_notify.model import Message, Outcome


class Route(Protocol):
    """Both functions block, and raise Unusable only before anything has gone out."""

    def check(self, destination: Destination) -> str:
        """What kind of destination this is, in a few words. Uses no network."""

    def send(self, destination: Destination, message: Message) -> Outcome: ...


_BY_SCHEME: dict[str, Route] = {"http": webhook, "https": webhook, "ntfy": ntfy, "ntfys": ntfy}


def route(destination: Destination) -> Route:
    if destination.channel == "push":
        return expo
    return _BY_SCHEME.get(expand(destination.url).partition("://")[0].lower(), services)
