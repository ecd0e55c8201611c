"""Seals a message for one machine, direction and topic. Outside, only the machine's id shows."""

import base64
import json
from collections.abc import Mapping
from typing import Any, Literal

from agent_notify.store.pairings import Pairing

Direction = Literal["up", "down"]
VERSION = "1"
STEP = 256  # Messages are padded to this, so that their size tells little.
MOST_BYTES = 11 * STEP  # Sealed, any more would pass ntfy's limit.


def size(value: object) -> int:
    return len(_encode(value))


def seal(pairing: Pairing, direction: Direction, message: dict[str, Any]) -> str:
    from nacl.secret import Aead

    plain = _encode(message)
    padded = plain.ljust(len(plain) + -len(plain) % STEP)
    sealed = Aead(bytes.fromhex(pairing.key)).encrypt(padded, _context(pairing, direction))
    return f"{VERSION}.{pairing.machine}.{base64.b64encode(sealed).decode()}"


def unseal(
    known: Mapping[str, Pairing], direction: Direction, text: str
) -> tuple[Pairing, dict[str, Any]] | None:
    """The message and its pairing, which is one of `known` by machine id. None for all else."""
    from nacl.exceptions import CryptoError
    from nacl.secret import Aead

    version, _, rest = text.partition(".")
    machine, _, sealed = rest.partition(".")
    if version != VERSION or not (pairing := known.get(machine)):
        return None
    try:
        box = Aead(bytes.fromhex(pairing.key))
        message = json.loads(box.decrypt(base64.b64decode(sealed), _context(pairing, direction)))
    except (CryptoError, ValueError, RecursionError):
        return None
    return (pairing, message) if isinstance(message, dict) else None


def _encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _context(pairing: Pairing, direction: Direction) -> bytes:
    topic = pairing.up if direction == "up" else pairing.down
    return f"{VERSION} {pairing.machine} {direction} {topic}".encode()
