"""`setup --phone`: an ntfy topic as a destination, from its address as people copy it."""

import re
import secrets
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from agent_notify import config
from agent_notify.config import edit
from agent_notify.errors import UserError

PUBLIC_SERVER = "ntfy.sh"
_SCHEMES = {"https": "ntfys", "ntfys": "ntfys", "http": "ntfy", "ntfy": "ntfy"}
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


def choose(settings_file: Path, address: str) -> Phone:
    """With no address, a topic that is already set is kept. Otherwise a random one is made."""
    webhooks = config.load(settings_file).for_agent("").webhook
    urls = {name: webhooks[name].url if name in webhooks else "" for name in _NAMES}
    url = _read(address) if address.strip() else ""
    for name, present in urls.items():
        is_ntfy = present.lower().startswith(("ntfy://", "ntfys://"))
        if is_ntfy or not present or (url and Phone(name, url).link == present.rstrip("/")):
            return Phone(name, url or present or _read(f"agent-notify-{secrets.token_hex(12)}"))
    raise UserError(
        "webhook.phone and webhook.ntfy are both in use. Unset one with `config unset`."
    )


def save(settings_file: Path, phone: Phone) -> None:
    edit.set_value(settings_file, ("webhook", phone.name, "url"), phone.url)


def _read(address: str) -> str:
    address = address.strip().strip("'\"<>")
    if "://" not in address:
        address = (
            f"https://{address}"
            if re.search("[/.:]", address)
            else f"https://{PUBLIC_SERVER}/{address}"
        )
    try:
        parts = urlsplit(address)
        has_server = parts.scheme in _SCHEMES and parts.hostname and parts.port != 0
    except ValueError:
        has_server = False
    if has_server and re.fullmatch(r"(/[\w.-]+)*/[A-Za-z0-9_-]{1,64}/?", parts.path):
        return parts._replace(
            scheme=_SCHEMES[parts.scheme], path=parts.path.rstrip("/"), fragment=""
        ).geturl()
    raise UserError(
        "--phone takes the address of an ntfy topic, such as https://ntfy.sh/my-topic. A topic has "
        "1 to 64 letters, digits, - and _."
    )
