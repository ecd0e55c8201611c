"""What crosses the relay: reports, and the envelope that every message is sealed in.

A report is state, not events, so any may come twice. It lists the ids of all of its source's open
waits, and describes as many as fit. Outside an envelope, only the machine's id shows.
"""

import base64
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from agent_notify.core.events import BLOCKED, KINDS
from agent_notify.core.notices import CATEGORIES
from agent_notify.fields import items, pick, text
from agent_notify.relay.pairings import Pairing
from agent_notify.text import clean, label, shorten

ID_LENGTH = 8
MOST_OPEN = 100
RENEW_EVERY = 15 * 60.0
LEASE = 35 * 60.0  # A blocked wait is given up this long after its source was last heard.
# These are the most bytes of each text, where that is not 100. Together they fit in one message.
_LONGEST = {"id": ID_LENGTH, "kind": 16, "agent": 64, "cause": 32, "title": 256, "text": 1000}
_LONGEST |= {"where": 64, "mark": 64, "shown": 8}

Direction = Literal["up", "down"]
VERSION = "1"
STEP = 256  # Messages are padded to this, so that their size tells little.
MOST_BYTES = 11 * STEP  # Sealed, any more would pass ntfy's limit.

Json = dict[str, Any]


@dataclass
class Item:
    """A wait, or something that was sent with `send`."""

    id: str = ""
    kind: str = ""
    at: float = 0.0  # This is by its machine's clock.
    agent: str = ""
    session: str = ""
    project: str = ""
    branch: str = ""
    name: str = ""
    length: float = 0.0
    cause: str = ""
    title: str = ""
    text: str = ""
    headless: bool = False
    ended: bool = False  # Its session is over.
    told: bool = False  # The user had it through the terminal while the relay was down.
    pushed: bool = False  # Its machine has a phone of its own for it.
    where: str = ""  # These four are those of a `terminals.View`.
    connection: str = ""
    mark: str = ""
    shown: str = ""

    @property
    def is_blocked(self) -> bool:
        return self.kind in BLOCKED


@dataclass
class Report:
    source: str
    count: int  # It rises with each report of this source.
    at: float
    open: list[str] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    is_quota_low: bool = False
    has_a_phone: bool = False


def write_report(report: Report, candidates: Iterable[Item]) -> Json:
    """The message, after as many of the candidates as fit were added to the report's items."""
    message: Json = vars(report) | {"open": "".join(report.open), "items": []}
    for item in candidates:
        room = MOST_BYTES - size(message) - 1
        described = write_item(item)
        if size(described) > room and not report.items:  # The first must always go.
            described |= {"title": shorten(item.title, 80), "text": shorten(item.text, 80)}
        if size(described) > room and report.items:
            break
        report.items.append(item)
        message["items"].append(described)
    return message


def write_item(item: Item) -> Json:
    return {name: value for name, value in vars(item).items() if value}


def read_report(message: Json) -> Report | None:
    """A machine is trusted to report its own waits, and with nothing else."""
    source = label(text(message, "source"), 32)
    count = message.get("count")
    ids = text(message, "open")
    if not source or not isinstance(count, int):
        return None
    starts = range(0, min(len(ids), MOST_OPEN * ID_LENGTH), ID_LENGTH)
    described = [read_item(each) for each in items(message, "items")]
    return Report(
        source,
        count,
        _number(message.get("at")),
        [clean(ids[start : start + ID_LENGTH]) for start in starts],
        [item for item in described if item.id and item.kind in (*KINDS, *CATEGORIES)],
        message.get("is_quota_low") is True,
        message.get("has_a_phone") is True,
    )


def read_item(data: object) -> Item:
    """Whatever it holds, the result has values of the right types and of bounded length."""
    values: Json = {}
    for each in fields(Item):
        if each.type is bool:
            values[each.name] = pick(data, each.name) is True
        elif each.type is float:
            values[each.name] = _number(pick(data, each.name))
        else:
            plain = clean(text(data, each.name), lines=each.name == "text").strip()
            values[each.name] = shorten(plain, _LONGEST.get(each.name, 100))
    return Item(**values)


def _number(value: object) -> float:
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e11 else 0.0


def size(value: object) -> int:
    return len(_encode(value))


def is_key(key: str) -> bool:
    return re.fullmatch(r"[0-9a-fA-F]{64}", key) is not None


def seal(pairing: Pairing, direction: Direction, message: dict[str, Any]) -> str:
    from nacl.secret import Aead

    plain = _encode(message)
    padded = plain.ljust(len(plain) + -len(plain) % STEP)
    sealed = Aead(bytes.fromhex(pairing.key)).encrypt(padded, _context(pairing, direction))
    return f"{VERSION}.{pairing.machine}.{base64.b64encode(sealed).decode()}"


def unseal(
    known: Mapping[str, Pairing], direction: Direction, text: str
) -> tuple[Pairing, dict[str, Any]] | None:
    """The message and its pairing, which is one of `known` by machine id. None for all else.

    Only the very text that `seal` wrote opens, so a reader can know a replay by its text.
    """
    from nacl.exceptions import CryptoError
    from nacl.secret import Aead

    version, _, rest = text.partition(".")
    machine, _, sealed = rest.partition(".")
    if version != VERSION or not (pairing := known.get(machine)):
        return None
    try:
        data = base64.b64decode(sealed)
        # The decoder skips stray characters and spare bits, so many texts give the same bytes.
        if base64.b64encode(data).decode() != sealed:
            return None
        box = Aead(bytes.fromhex(pairing.key))
        message = json.loads(box.decrypt(data, _context(pairing, direction)))
    except (CryptoError, ValueError, RecursionError):
        return None
    return (pairing, message) if isinstance(message, dict) else None


def _encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _context(pairing: Pairing, direction: Direction) -> bytes:
    topic = pairing.up if direction == "up" else pairing.down
    return f"{VERSION} {pairing.machine} {direction} {topic}".encode()
