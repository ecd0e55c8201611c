"""`setup --phone`: an ntfy topic as a destination, from its address as people copy it."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from agent_notify import config
from agent_notify.channels.destination import is_ntfy
from agent_notify.channels.ntfy.client import PUBLIC_SERVER, TOPIC, new_phone_topic, parse_address
from agent_notify.config import edit
from agent_notify.core.notices import SHOWING_REQUESTS
from agent_notify.core.settings import SHARED
from agent_notify.errors import UserError

_NAMES = ("phone", "ntfy")  # The second is for a user whose first is some other service.


class Phone(NamedTuple):
    name: str  # Of its table under [webhook].
    url: str

    @property
    def link(self) -> str:
        """What to subscribe to. It leaves out any token or password."""
        parts = urlsplit(self.url)
        scheme = "https" if parts.scheme == "ntfys" else "http"
        return f"{scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    @property
    def android_link(self) -> str:
        """The Android app subscribes to such a link. Any other would open a browser."""
        scheme, _, rest = self.link.partition("://")
        return f"ntfy://{rest}" if scheme == "https" else f"ntfy://{rest}?secure=false"


def choose(settings_file: Path, address: str) -> Phone:
    """With no address, a topic that is already set is kept. Otherwise a random one is made."""
    webhooks = config.load(settings_file).settings().webhook
    urls = {name: webhooks[name].url if name in webhooks else "" for name in _NAMES}
    url = _read(address) if address.strip() else ""
    for name, present in urls.items():
        is_that_topic = url and Phone(name, url).link == present.rstrip("/")
        if is_ntfy(present) or not present or is_that_topic:
            return Phone(name, url or present or _read(new_phone_topic()))
    raise UserError(
        "webhook.phone and webhook.ntfy are both in use. Unset one with `config unset`."
    )


def save(settings_file: Path, phone: Phone, buttons: str = "") -> list[str]:
    """Return what the user is to be told of the settings that came with it."""
    table = ("webhook", phone.name)
    given = config.load(settings_file).given
    detail = given.get((*table, "detail"))
    edit.set_value(settings_file, (*table, "url"), phone.url)
    if buttons:
        edit.set_value(settings_file, (*table, "answer"), buttons)
    key = ".".join((*table, "detail"))
    if buttons == "approve" and detail not in SHOWING_REQUESTS:
        edit.set_value(settings_file, (*table, "detail"), "request")
        return [f'It shows each request whole, since Approve needs that ({key} = "request").']
    if (*table, "url") not in given and not detail:
        edit.set_value(settings_file, (*table, "detail"), "project")
        return [f'It shows the agent, the project and the branch ({key} = "project").']
    return []


def servers_with_buttons(settings_file: Path) -> list[str]:
    """An address that is all in a ${NAME} is taken to use TLS."""
    loaded = config.load(settings_file)
    hooks = [
        hook
        for scope in (SHARED, *loaded.scopes)
        for hook in loaded.settings(scope).webhook.values()
    ]
    urls = [hook.url.lower() for hook in hooks if hook.answer != "off"]
    return ["http://" if url.startswith("ntfy://") else "https://" for url in urls]


def _read(address: str) -> str:
    address = address.strip().strip("'\"<>")
    url = parse_address(address if re.search("[/.:]", address) else f"{PUBLIC_SERVER}/{address}")
    if url and re.fullmatch(rf"(/[\w.-]+)*/{TOPIC.pattern}", url.path):
        scheme = "ntfys" if url.scheme == "https" else "ntfy"
        return url._replace(scheme=scheme, fragment="").geturl()
    raise UserError(
        "--phone takes the address of an ntfy topic, such as https://ntfy.sh/my-topic. A topic has "
        "1 to 64 letters, digits, - and _."
    )
