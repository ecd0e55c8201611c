"""The places off this machine that the settings name, and their secrets at the moment of use."""

import os
import re
import stat
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from agent_notify.channels.expo import devices
from agent_notify.config import keys
from agent_notify.config.values import VARIABLE
from agent_notify.core.policy import ChannelRules
from agent_notify.core.settings import Push, Settings, Webhook
from agent_notify.errors import UserError

LONGEST_SECRET = 8192
_HEADER_NAME = re.compile(r"(?!(?i:content-length|transfer-encoding)$)[\w!#$%&'*+.^`|~-]+", re.A)


@dataclass(frozen=True)
class Destination:
    name: str  # "webhook.phone" or "push"
    grant: str  # "webhook" or "push"
    rules: ChannelRules
    state: Path
    # These two are as written, so any ${NAME} is still in them.
    url: str = field(repr=False)
    headers: dict[str, str] = field(repr=False, hash=False)
    clears: bool = True  # An alert is cleared when its wait ends.
    # These are the variables of the session that is being told, or else of this process.
    env: Mapping[str, str] = field(default_factory=lambda: os.environ, repr=False, hash=False)


class Unusable(Exception):
    """Nothing can be sent as things stand. Its text holds no secret."""

    def __init__(self, reason: str, cause: str, fix: str) -> None:
        self.reason = reason
        self.cause = cause
        self.fix = fix


def destinations(settings: Settings, state: Path) -> list[Destination]:
    """Every configured destination, granted or not. Push counts once it has a device."""
    found = [for_webhook(name, hook, state) for name, hook in settings.webhook.items() if hook.url]
    with suppress(UserError):  # `checks` reports it.
        if devices.load(state).devices:
            found.append(for_push(settings.push, state))
    return found


def is_ntfy(url: str) -> bool:
    return url.lower().startswith(("ntfy://", "ntfys://"))


def for_webhook(name: str, hook: Webhook, state: Path) -> Destination:
    name = keys.spell(("webhook", name))
    is_a_phone = name == "webhook.phone" or is_ntfy(hook.url)
    rules = _rules(hook)._replace(answer=hook.answer, is_a_phone=is_a_phone)
    return Destination(name, "webhook", rules, state, hook.url, hook.headers, hook.clear)


def for_push(push: Push, state: Path) -> Destination:
    headers = {"Authorization": f"Bearer {push.access_token}"} if push.access_token else {}
    rules = _rules(push)._replace(is_a_phone=True)
    return Destination("push", "push", rules, state, push.url, headers)


def _rules(settings: Webhook | Push) -> ChannelRules:
    return ChannelRules(settings.kinds, settings.detail, is_remote=True, after=settings.after)


def expand(text: str, env: Mapping[str, str]) -> str:
    """Fill in each ${NAME} and ${file:PATH}."""

    def value(match: re.Match[str]) -> str:
        name, path = match.groups()
        if path:
            return _read_secret(path)
        if found := env.get(name, "").strip():
            return found
        fix = "Export it where your agents start, or write ${file:PATH} in its place."
        raise Unusable("unset_variable", f"The variable {name} is not set.", fix)

    return VARIABLE.sub(value, text)


def _read_secret(written: str) -> str:
    def unusable(fault: str, fix: str = "Put the secret alone in it, as UTF-8.") -> Unusable:
        return Unusable("unreadable_file", f"The file {written} {fault}.", fix)

    path = Path(os.path.expanduser(written.strip()))
    if not path.is_absolute():
        raise unusable("is in no known folder", "Start its path at the root, or with ~.")
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > LONGEST_SECRET:
            raise unusable(f"is not a plain file of at most {LONGEST_SECRET} bytes")
        secret = path.read_text("utf-8-sig").strip()
    except OSError as error:
        raise unusable(f"cannot be read: {error.strerror}", "Check its path.") from None
    except UnicodeError:
        raise unusable("is not UTF-8") from None
    if not (secret and secret.isprintable()):
        raise unusable("is not one line of text" if secret else "is empty")
    return secret


def address(destination: Destination) -> SplitResult:
    with suppress(ValueError):
        url = urlsplit(expand(destination.url, destination.env))
        if url.scheme and url.hostname and url.port != 0:
            return url
    raise bad_url(destination, "The URL has no valid host and port.")


def headers(destination: Destination) -> dict[str, str]:
    found = {name: expand(value, destination.env) for name, value in destination.headers.items()}
    for name, value in found.items():
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            cause = "A header or token has a name or a character that HTTP does not allow."
            raise Unusable("bad_header", cause, "Correct it with `agent-notify config edit`.")
    return found


def bad_url(destination: Destination, cause: str) -> Unusable:
    return Unusable("bad_url", cause, f"Run `agent-notify config set {destination.name}.url URL`.")
