"""A new pairing, and the one line of text that carries it to the other machine."""

import base64
import json
import os
import re
import zlib
from dataclasses import asdict
from urllib.parse import urlsplit

from agent_notify.errors import UserError
from agent_notify.store import stored_json
from agent_notify.store.pairings import Pairing

PUBLIC_SERVER = "https://ntfy.sh"
LONGEST = 4096
_PREFIX = "agent-notify-relay-"
_VERSION = "1"
_AGAIN = "Run `agent-notify relay invite NAME` on the desktop for a new one."


def new_pairing(name: str, server: str, token: str, others: list[Pairing]) -> Pairing:
    if not re.fullmatch(r"\w[\w.-]{0,31}", name):
        raise UserError("A name is up to 32 letters, digits, dots, hyphens or underscores.")
    if not re.fullmatch(r"[!-~]{0,512}", token):
        raise UserError("The server's token has a space or another character that none has.")
    server = _as_address(server)
    up = next((each.up for each in others if each.server == server), _new_topic())
    return Pairing(name, os.urandom(8).hex(), server, up, _new_topic(), os.urandom(32).hex(), token)


def write(pairing: Pairing) -> str:
    data = json.dumps(asdict(pairing), separators=(",", ":")).encode()
    body = base64.urlsafe_b64encode(data).decode().rstrip("=")
    return f"{_PREFIX}{_VERSION}.{body}.{zlib.crc32(body.encode()):08x}"


def read(text: str) -> Pairing:
    """A code that was pasted may be wrapped or quoted. No error repeats any of it."""
    if len(text) > LONGEST:
        raise UserError("That is far too long for a relay code.")
    _, prefix, rest = "".join(text.split()).strip("'\"`").partition(_PREFIX)
    if not prefix:
        raise UserError(f"That is not a relay code, which starts with {_PREFIX}. {_AGAIN}")
    version, _, rest = rest.partition(".")
    if version.isdecimal() and version != _VERSION:
        raise UserError("That code is from a newer agent-notify. Upgrade this one.")
    body, _, checksum = rest.partition(".")
    try:
        if checksum != f"{zlib.crc32(body.encode()):08x}":
            raise ValueError
        return stored_json.build(Pairing, json.loads(base64.urlsafe_b64decode(body + "==")))
    except (ValueError, TypeError, AttributeError):
        raise UserError(f"The relay code is damaged or cut short. {_AGAIN}") from None


def _as_address(server: str) -> str:
    server = server.strip().replace("ntfys://", "https://").replace("ntfy://", "http://")
    server = (server if "://" in server else f"https://{server}").rstrip("/")
    try:
        url = urlsplit(server)
        is_valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or len(server) > 256 or re.search(r"[\s?#]", server):
        raise UserError("--server takes an address such as https://ntfy.example.org.")
    if url.username:
        raise UserError("Give the server's token in AGENT_NOTIFY_RELAY_TOKEN, not in its address.")
    return server


def _new_topic() -> str:
    return os.urandom(16).hex()
