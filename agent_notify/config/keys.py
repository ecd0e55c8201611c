"""Which keys exist and how each one's value is read."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from agent_notify.config import values
from agent_notify.core import offers
from agent_notify.core.events import KINDS
from agent_notify.core.notices import CATEGORIES, DETAILS
from agent_notify.errors import UserError

Key = tuple[str, ...]
Reader = Callable[[object], Any]

SOUNDED = (*KINDS, *CATEGORIES)
_ANY = "NAME"
_CHANNEL: dict[str, Reader] = {"detail": values.one_of(DETAILS), "kinds": values.kinds}
_READERS: dict[str, Reader] = {
    "hold.blocked": values.duration,
    "hold.finished": values.duration,
    **{f"desktop.{name}": read for name, read in _CHANNEL.items()},
    "desktop.sound": values.sound,
    **{f"desktop.sound.{kind}": values.sound for kind in SOUNDED},
    "desktop.volume": values.volume,
    "desktop.when_focused": values.flag,
    "desktop.remind_after": values.duration_or_off,
    "desktop.terminal": values.one_of(("auto", "osc9", "osc99", "osc777", "bell", "off")),
    "quiet.hours": values.hours,
    "quiet.shorter_than": values.duration,
    "quiet.folders": values.folders,
    "quiet.headless": values.flag,
    "quiet.self_driven": values.flag,
    "webhook.NAME.url": values.url,
    "webhook.NAME.headers.NAME": values.secret,
    "webhook.NAME.answer": values.one_of(offers.LEVELS),
    "webhook.NAME.after": values.duration,
    **{f"webhook.NAME.{name}": read for name, read in _CHANNEL.items()},
    "push.url": values.http_url,
    "push.access_token": values.secret,
    "push.after": values.duration,
    **{f"push.{name}": read for name, read in _CHANNEL.items()},
}
_PATTERNS = {tuple(name.split(".")): read for name, read in _READERS.items()}
_DEEPEST = len(("agents", _ANY)) + max(map(len, _PATTERNS))
_PART = r'"([^"]+)"|([\w-]+)'


def parse(text: str) -> Key:
    if not (text.isprintable() and re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART}))*", text)):
        raise UserError("That is not a key. Keys look like desktop.detail: see `config show`.")
    return tuple(quoted or bare for quoted, bare in re.findall(_PART, text))


def spell(key: Key) -> str:
    return ".".join(map(_spell_part, key))


def _spell_part(part: str) -> str:
    if re.fullmatch(r"[\w-]+", part):
        return part
    # Anything odder than a name may be a URL or a header, pasted on the wrong side of the "=".
    return f'"{part if re.fullmatch(r"[-. a-zA-Z0-9_]+", part) else values.MASK}"'


def split_agent(key: Key) -> tuple[str, Key]:
    """The agent that `key` is for ("" for all), and the setting."""
    return (key[1].lower(), key[2:]) if key[0] == "agents" and len(key) > 1 else ("", key)


def leaves(table: Mapping[str, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in table.items():
        if isinstance(value, Mapping) and len(above) < _DEEPEST:
            yield from leaves(value, (*above, name))
        else:
            yield (*above, name), value


def _fill(pattern: Key, setting: Key) -> Key:
    """`pattern` with the names that the user chose in `setting`."""
    return tuple(
        setting[n] if part == _ANY and n < len(setting) else part for n, part in enumerate(pattern)
    )


def is_table(key: Key) -> bool:
    _, setting = split_agent(key)
    starts = (_fill(pattern, setting)[:-1][: len(setting)] for pattern in _PATTERNS)
    return key == ("agents",) or setting in starts


def reader(key: Key) -> Reader:
    _, setting = split_agent(key)
    for pattern, found in _PATTERNS.items():
        if _fill(pattern, setting) == setting:
            return found
    raise UserError(f"{spell(key)}: no such setting; did you mean {spell(_nearest(key))}?")


def read(key: Key, value: object) -> Any:
    read_value = reader(key)
    try:
        return read_value(value)
    except UserError as error:
        raise UserError(f"{spell(key)}: {error}.") from None


def _nearest(key: Key) -> Key:
    _, setting = split_agent(key)
    scope = key[: len(key) - len(setting)]
    known = [_fill(pattern, setting) for pattern in _PATTERNS]
    # A key above every [table], or straight under [webhook], is right but for what leads to it.
    for pattern in _PATTERNS:
        if setting in (pattern[1:], (pattern[0], *pattern[2:])) and setting[-1] == pattern[-1]:
            return scope + pattern
    # An agent's table may have been written as [NAME.desktop] or [agent.NAME.desktop].
    for n in () if scope else (1, 2):
        if any(_fill(pattern, key[n:]) == key[n:] for pattern in _PATTERNS):
            return ("agents", *key[n - 1 :])
    return scope + max(known, key=lambda other: _likeness(setting, other))


def _likeness(one: Key, other: Key) -> float:
    from difflib import SequenceMatcher

    whole = SequenceMatcher(None, spell(one).lower()[:200], spell(other)[:200]).ratio()
    return whole + 0.3 * (one[-1:] == other[-1:])
