"""The calls that phones, their buttons and the relay make on an ntfy server. They all block."""

import json
import os
import re
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from socket import socket
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from agent_notify.channels import http
from agent_notify.core.notices import Outcome
from agent_notify.fields import text

PUBLIC_SERVER = "https://ntfy.sh"
TOPIC = re.compile(r"[A-Za-z0-9_-]{1,64}")
SILENCE = 50.0  # The server sends a line at least every 45 seconds.
# With its stock cache, the server answers 500 when a read of that cache and a write overlap.
BUSY_PAUSES = (0.05, 0.2, 0.5, 1.0)
_SCHEMES = {"https": "https", "ntfys": "https", "http": "http", "ntfy": "http"}


class Line(NamedTuple):
    event: str  # It is "open", "keepalive" or "message".
    id: str
    time: float  # This is by the server's clock, in whole seconds.
    text: str


def new_phone_topic() -> str:
    """On an open server, only its name keeps a topic from strangers."""
    return f"agent-notify-{os.urandom(12).hex()}"


def parse_address(address: str) -> SplitResult | None:
    """The address with the scheme http or https, or None if it names no server."""
    with suppress(ValueError):
        url = urlsplit(address if "://" in address else f"https://{address}")
        if url.scheme in _SCHEMES and url.hostname and url.port != 0:
            return url._replace(scheme=_SCHEMES[url.scheme], path=url.path.rstrip("/"))
    return None


@dataclass(frozen=True, repr=False)
class Client:
    server: SplitResult  # It may hold a password, or a query with which to log in.
    env: Mapping[str, str]  # This has the proxies.
    headers: dict[str, str] = field(default_factory=dict)
    on_open: Callable[[socket], None] = field(default=lambda _: None, compare=False)

    def with_token(self, token: str) -> "Client":
        bearer = {"Authorization": f"Bearer {token}"} if token else {}
        return replace(self, headers=self.headers | bearer)

    def with_token_of_its_address(self) -> "Client":
        """A user with no password is a token."""
        if not self.server.username or self.server.password is not None:
            return self
        server = self.server._replace(netloc=self.server.netloc.rpartition("@")[2])
        return replace(self, server=server).with_token(unquote(self.server.username))

    def as_a_stranger(self) -> "Client":
        netloc = self.server.netloc.rpartition("@")[2]
        return Client(self.server._replace(netloc=netloc, query="", fragment=""), self.env)

    def url(self, path: str, query: str = "") -> str:
        query = "&".join(filter(None, [self.server.query, query]))
        return self.server._replace(path=f"{self.server.path}/{path}", query=query).geturl()

    def request(
        self, method: str, path: str, payload: object = None, headers: dict[str, str] | None = None
    ) -> http.Reply:
        sent = self.headers | (headers or {})
        return http.request(method, self.url(path), sent, self.env, payload)

    def may_read(self, topic: str) -> Outcome:
        """Asking uses none of the quota."""
        return self.request("GET", f"{topic}/auth").outcome

    def may_write(self, topic: str) -> bool:
        """Nothing is published: the server checks the writer, and then refuses this priority."""
        reply = self.request("POST", topic, headers={"X-Priority": "none"})
        return reply.outcome.reason != "unauthorized"

    def lines(self, topic: str, query: str = "") -> Generator[Line, None, None]:
        """What comes from now on, unless the query asks for more. Raises http.Failed."""
        url = self.url(f"{topic}/json", query)
        with closing(http.lines(url, self.headers, self.env, SILENCE, self.on_open)) as stream:
            for line in stream:
                with suppress(ValueError, RecursionError):
                    data = json.loads(line)
                    at = float(text(data, "time"))
                    yield Line(text(data, "event"), text(data, "id"), at, text(data, "message"))

    def backlog(self, topic: str, since: str) -> Iterator[Line]:
        """What the server has kept. Raises http.Failed, perhaps after a part of it."""
        query = f"poll=1&since={since}"
        for pause in BUSY_PAUSES:
            try:
                yield from self.lines(topic, query)
                return
            except http.Failed as failure:
                if failure.outcome.reason != "server_error":
                    raise
            time.sleep(pause)
        yield from self.lines(topic, query)


def again_if_busy(request: Callable[[], http.Reply]) -> http.Reply:
    """This is only for a request that does no harm if it takes effect twice."""
    for pause in BUSY_PAUSES:
        if (reply := request()).outcome.reason != "server_error":
            return reply
        time.sleep(pause)
    return request()
