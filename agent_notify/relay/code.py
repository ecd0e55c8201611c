"""A new pairing, and the one line of text that carries it to the other machine."""

import base64
import json
import os
import re
import zlib
from dataclasses import asdict

from agent_notify.channels.ntfy.client import TOPIC, parse_address
from agent_notify.errors import UserError
from agent_notify.relay import wire
from agent_notify.relay.pairings import Pairing
from agent_notify.store import stored_json

# A server can grant these topics alone. The phone's start with "agent-notify-", so that must not.
TOPIC_PREFIX = "agent-relay-"
LONGEST = 4096
_PREFIX = "agent-notify-relay-"
_VERSION = "1"
_AGAIN = "Run `agent-notify relay invite NAME` on the desktop for a new one."
_NAME = re.compile(r"\w[\w.-]{0,31}")
_TOKEN = re.compile(r"[!-~]{0,512}")


def new_pairing(name: str, server: str, token: str, others: list[Pairing]) -> Pairing:
    if not _NAME.fullmatch(name):
        raise UserError("A name is up to 32 letters, digits, dots, hyphens or underscores.")
    if not _TOKEN.fullmatch(token):
        raise UserError("The server's token has a space or another character that none has.")
    server = _as_address(server)
    in_use = (each.up for each in others if each.server == server)
    # Earlier releases made topics without the prefix, which a token for the relay does not open.
    up = next((topic for topic in in_use if topic.startswith(TOPIC_PREFIX)), _new_topic())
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
        pairing = stored_json.build(Pairing, json.loads(base64.urlsafe_b64decode(body + "==")))
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise UserError(f"The relay code is damaged or cut short. {_AGAIN}") from None
    if part := _unusable_part(pairing):
        raise UserError(f"The relay code is damaged: its {part} cannot be used. {_AGAIN}")
    return pairing


def _unusable_part(pairing: Pairing) -> str:
    is_usable = {
        "key": wire.is_key(pairing.key),
        "name": _NAME.fullmatch(pairing.name),
        "machine id": TOPIC.fullmatch(pairing.machine),
        "server": _is_address(pairing.server),
        "topic": TOPIC.fullmatch(pairing.up) and TOPIC.fullmatch(pairing.down),
        "token": _TOKEN.fullmatch(pairing.token),
    }
    return next((part for part in is_usable if not is_usable[part]), "")


def _is_address(server: str) -> bool:
    try:
        return _as_address(server) == server
    except UserError:
        return False


def _as_address(server: str) -> str:
    server = server.strip()
    url = parse_address(server)
    if not url or len(server) > 256 or re.search(r"[\s?#]", server):
        raise UserError("--server takes an address such as https://ntfy.example.org.")
    if url.username:
        raise UserError("Give the server's token in AGENT_NOTIFY_RELAY_TOKEN, not in its address.")
    return url.geturl()


def _new_topic() -> str:
    return TOPIC_PREFIX + os.urandom(16).hex()
