"""One HTTP request, and what its end proves. Nothing that the server or httpx says is repeated."""

import json
import logging
import sys
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from agent_notify import __version__
from agent_notify.core.notices import Outcome
from agent_notify.text import shorten

if TYPE_CHECKING:
    import socket
    import ssl

    import httpx

CONNECT_SECONDS = 4.0
ANSWER_SECONDS = 6.0
_MAX_REPLY = 1 << 20
_LONGEST_LINE = 8192

MAYBE = "It may have arrived, so it is not sent again."
# These end the names of urllib's functions. The plain ones would prefer this process's variables.
_SYSTEMS_PROXIES = {"darwin": "macosx_sysconf", "win32": "registry"}
TIMED_OUT = Outcome("unknown", "timeout", f"The service did not answer in time. {MAYBE}")
_DROPPED = Outcome("unknown", "connection_lost", f"The connection broke off. {MAYBE}")
_UNREACHABLE = Outcome("rejected", "unreachable", "No connection. Check the URL and network.", 0)
_UNTRUSTED = Outcome(
    "rejected",
    "tls_failed",
    "TLS failed. Check the URL's scheme, or name your CA in SSL_CERT_FILE.",
)
_BAD_URL = Outcome("rejected", "bad_url", "The URL is not valid. Set it again.")
_BAD_ENVIRONMENT = Outcome(
    "rejected", "bad_environment", "The proxy or the file of certificates is unusable. Correct it."
)


class Reply(NamedTuple):
    outcome: Outcome
    data: Any = None  # The body, if it was JSON.


class Failed(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def load(env: Mapping[str, str]) -> None:
    """Do the slow part of a first request, during which a kill would leave a send in doubt."""
    with suppress(ImportError, OSError, ValueError):
        import httpx

        httpx.HTTPTransport(verify=_tls(env.get("SSL_CERT_FILE"), env.get("SSL_CERT_DIR")))


def request(
    method: str, url: str, headers: dict[str, str], env: Mapping[str, str], payload: object = None
) -> Reply:
    try:
        with _exchange(method, url, headers, env, payload) as response:
            outcome = _judge(response.status_code, response.headers.get("Retry-After", ""))
            return Reply(outcome, _body(response))
    except Failed as failure:
        return Reply(failure.outcome)


def lines(
    url: str,
    headers: dict[str, str],
    env: Mapping[str, str],
    silence: float,
    on_open: Callable[["socket.socket"], None],
) -> Generator[bytes, None, None]:
    """The lines of a stream, less those that are too long. Raises Failed, also after a silence.

    `on_open` is given the socket, with which another thread can end the stream.
    """
    with _exchange("GET", url, headers, env, None) as response:
        if (outcome := _judge(response.status_code, "")).status != "submitted":
            raise Failed(outcome)
        on_open(response.extensions["network_stream"].get_extra_info("socket"))
        response.request.extensions["timeout"]["read"] = silence
        rest = b""
        for chunk in response.iter_raw():
            *whole, rest = (rest + chunk).split(b"\n")
            yield from (line for line in whole if len(line) <= _LONGEST_LINE)
            rest = rest[: _LONGEST_LINE + 1]


@contextmanager
def _exchange(
    method: str,
    url: str,
    headers: dict[str, str],
    env: Mapping[str, str],
    payload: object,
) -> Iterator["httpx.Response"]:
    import httpx

    mute("httpx", "httpcore")
    try:
        client = httpx.Client(
            headers={"User-Agent": f"agent-notify/{__version__}", "Accept-Encoding": "identity"},
            timeout=httpx.Timeout(ANSWER_SECONDS, connect=CONNECT_SECONDS),
            follow_redirects=False,
            verify=_tls(env.get("SSL_CERT_FILE"), env.get("SSL_CERT_DIR")),
            proxy=_proxy(url, env),
            trust_env=False,
        )
    except (ImportError, OSError, ValueError, httpx.InvalidURL):
        raise Failed(_BAD_ENVIRONMENT) from None
    try:
        with client, client.stream(method, url, headers=headers, json=payload) as response:
            yield response
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError):
        raise Failed(_BAD_URL) from None
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        raise Failed(_UNTRUSTED if str(error).startswith("[SSL: ") else _UNREACHABLE) from None
    except httpx.TimeoutException:
        raise Failed(TIMED_OUT) from None
    except httpx.HTTPError:
        raise Failed(_DROPPED) from None


def mute(*libraries: str) -> None:
    """Keep these libraries out of the log, since they write whole URLs to it."""
    for library in libraries:
        logging.getLogger(library).propagate = False
        logging.getLogger(library).handlers = [logging.NullHandler()]


def fit(text: str, max_bytes: int) -> str:
    """`text`, cut to take at most `max_bytes` inside JSON."""
    room = max_bytes
    while len(json.dumps(cut := shorten(text, room), ensure_ascii=False).encode()) > max_bytes:
        room -= 16
    return cut


@lru_cache(8)
def _tls(file: str | None, folder: str | None) -> "ssl.SSLContext":
    import ssl

    import httpx

    if file or folder:
        return ssl.create_default_context(cafile=file, capath=folder)
    return httpx.create_ssl_context(trust_env=False)


def _proxy(url: str, env: Mapping[str, str]) -> str | None:
    """A variable in lower case outranks one in upper case. With none, the system may name one."""
    import urllib.request

    names = sorted(name for name in env if name.lower().endswith("_proxy"))
    proxies = {name.lower().removesuffix("_proxy"): env[name] for name in names}
    parts = urlsplit(url)
    if not proxies and (source := _SYSTEMS_PROXIES.get(sys.platform)):
        is_an_exception = getattr(urllib.request, f"proxy_bypass_{source}")(parts.hostname or "")
        proxies = {} if is_an_exception else getattr(urllib.request, f"getproxies_{source}")()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    bypasses = urllib.request.proxy_bypass_environment  # type: ignore[attr-defined]
    if not proxy or bypasses(parts.netloc.rpartition("@")[2], proxies):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _judge(code: int, retry_after: str) -> Outcome:
    said = f"The service answered HTTP {code}."
    if 200 <= code < 300:
        return Outcome("submitted", "accepted")
    if 300 <= code < 400:
        # Some services act on a POST and then answer 302 or 303.
        fix = "Redirects are not followed: set the final URL."
        return Outcome(
            "unknown" if code in (302, 303) else "rejected", "redirected", f"{said} {fix}"
        )
    if code in (401, 403):
        return Outcome("rejected", "unauthorized", f"{said} Check the token or password.")
    if code == 429:
        return Outcome(
            "rejected", "throttled", f"{said} Its limit is used up.", _delay(retry_after)
        )
    if code == 503:
        return Outcome("rejected", "unavailable", f"{said} It is down.", _delay(retry_after) or 0)
    if 400 <= code < 500:
        return Outcome("rejected", "refused", f"{said} Check the URL.")
    return Outcome("unknown", "server_error", f"{said} {MAYBE}")


def _delay(retry_after: str) -> float | None:
    from email.utils import parsedate_to_datetime

    with suppress(ValueError):
        return max(0.0, min(float(retry_after), 86400.0))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None


def _body(response: "httpx.Response") -> Any:
    """The status has already decided the outcome, so a bad or endless body is only ignored."""
    import httpx

    data = b""
    end = time.monotonic() + ANSWER_SECONDS / 2
    with suppress(httpx.HTTPError, ValueError, RecursionError):
        for chunk in response.iter_bytes():
            data += chunk
            if len(data) > _MAX_REPLY or time.monotonic() > end:
                break
        return json.loads(data)
    return None
