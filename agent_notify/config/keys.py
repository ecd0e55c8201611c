"""Which keys exist and how each one's value is read."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from agent_notify.config import values
from agent_notify.core import offers
from agent_notify.core.events import KINDS
from agent_notify.core.notices import CATEGORIES, DETAILS
from agent_notify.core.settings import SHARED, Scope
from agent_notify.errors import UserError

Key = tuple[str, ...]
Reader = Callable[[object], Any]

SOUNDED = (*KINDS, *CATEGORIES)
_ANY = "NAME"
_CHANNEL: dict[str, Reader] = {"detail": values.OneOf(DETAILS), "kinds": values.kinds}
_READERS: dict[str, Reader] = {
    "enabled": values.flag,
    "hold.blocked": values.duration,
    "hold.finished": values.duration,
    **{f"desktop.{name}": read for name, read in _CHANNEL.items()},
    "desktop.sound": values.sound,
    **{f"desktop.sound.{kind}": values.sound for kind in SOUNDED},
    "desktop.volume": values.volume,
    "desktop.when_focused": values.flag,
    "desktop.remind_after": values.duration_or_off,
    "desktop.terminal": values.OneOf(("auto", "osc9", "osc99", "osc777", "bell", "off")),
    "quiet.hours": values.hours,
    "quiet.shorter_than": values.duration,
    "quiet.folders": values.folders,
    "quiet.headless": values.flag,
    "quiet.self_driven": values.flag,
    "quiet.except": values.kinds_and_categories,
    "command.NAME.run": values.command,
    "command.NAME.after": values.duration,
    **{f"command.NAME.{name}": read for name, read in _CHANNEL.items()},
    "webhook.NAME.url": values.url,
    "webhook.NAME.headers.NAME": values.secret,
    "webhook.NAME.answer": values.OneOf(offers.LEVELS),
    "webhook.NAME.clear": values.flag,
    "webhook.NAME.after": values.duration,
    **{f"webhook.NAME.{name}": read for name, read in _CHANNEL.items()},
    "push.url": values.http_url,
    "push.access_token": values.secret,
    "push.after": values.duration,
    **{f"push.{name}": read for name, read in _CHANNEL.items()},
    "network.proxy": values.proxy,
    "network.no_proxy": values.hosts,
    "network.ca_file": values.absolute_path,
    "pick.preview": values.flag,
}
PATTERNS = {tuple(name.split(".")): read for name, read in _READERS.items()}
OVERRIDING = ("agents", "projects")
SHARED_ONLY = ("network", "pick")
_TABLES = {*OVERRIDING, *(pattern[0] for pattern in PATTERNS)}
_DEEPEST = len(("agents", _ANY)) + max(map(len, PATTERNS))
_PART = r"""\"([^"]+)"|'([^']+)'|([\w-]+)"""
_CLOSE = 0.75  # A key that is less alike than this is no hint.


def parse(text: str) -> Key:
    """A shell takes the quotes off a project's name, so that may be given without them."""
    if text.startswith("projects.") and not re.search("[\"']", text):
        key = with_a_whole_name(tuple(text.split(".")))
        if text.isprintable() and all(key):
            return key
    if not (text.isprintable() and re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART}))*", text)):
        raise UserError("That is not a key. Keys look like desktop.detail: see `config show`.")
    return tuple("".join(forms) for forms in re.findall(_PART, text))


def with_a_whole_name(key: Key) -> Key:
    """A project's key, where the dots in its name were taken for those between its parts."""
    end = next((n for n in range(2, len(key)) if key[n] in _TABLES), len(key))
    joined = (key[0], ".".join(key[1:end]), *key[end:])
    return joined if _reader_of(joined[2:]) or is_table(joined) else key


def spell(key: Key) -> str:
    is_a_project = key[:1] == ("projects",)
    return ".".join(_spell_part(part, is_a_project and n == 1) for n, part in enumerate(key))


def _spell_part(part: str, is_a_project: bool) -> str:
    if re.fullmatch(r"[\w-]+", part):
        return part
    # Anything odder than a name may be a URL or a header, pasted on the wrong side of the "=".
    if not re.fullmatch(r"[^/]+" if is_a_project else r"[-. a-zA-Z0-9_]+", part):
        return f'"{values.MASK}"'
    return f"'{part}'" if '"' in part else f'"{part}"'


def folded(project: str) -> str:
    """macOS keeps a folder's accents apart from their letters, and a keyboard does not."""
    return unicodedata.normalize("NFC", project).strip().casefold()


def split_scope(key: Key) -> tuple[Scope, Key]:
    """The agent or the project that `key` is for, and the setting."""
    if len(key) < 2 or key[0] not in OVERRIDING:
        return SHARED, key
    return Scope(key[1].lower()) if key[0] == "agents" else Scope("", folded(key[1])), key[2:]


def leaves(table: Mapping[str, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in table.items():
        if isinstance(value, Mapping) and len(above) < _DEEPEST:
            yield from leaves(value, (*above, name))
        else:
            yield (*above, name), value


def fill(pattern: Key, setting: Key) -> Key:
    """`pattern` with the names that the user chose in `setting`."""
    return tuple(
        setting[n] if part == _ANY and n < len(setting) else part for n, part in enumerate(pattern)
    )


def is_table(key: Key) -> bool:
    _, setting = split_scope(key)
    starts = (fill(pattern, setting)[:-1][: len(setting)] for pattern in PATTERNS)
    return setting in starts or (len(key) == 1 and key[0] in OVERRIDING)


def reader(key: Key) -> Reader:
    scope, setting = split_scope(key)
    found = _reader_of(setting)
    if setting != key and (scope == SHARED or "/" in scope.project):
        raise UserError(f"{spell(key)}: give its name as `status` shows it, and not a path.")
    if scope != SHARED and setting[:1] and setting[0] in SHARED_ONLY:
        whose = "agent" if scope.agent else "project"
        raise UserError(
            f"{spell(key)}: [{setting[0]}] is for no one {whose}; write {spell(setting)}."
        )
    if key == ("enabled",):
        raise UserError("enabled: it belongs under [agents.NAME] or [projects.NAME].")
    if found:
        return found
    hint = "`config show` lists them all."
    if nearest := _nearest(key):
        hint = f"did you mean {spell(nearest)}?"
    if key[0] not in _TABLES and _reader_of(key[1:]) and not (nearest and len(key) == 2):
        hint = f"did you mean {spell(('agents', *key))}? A project goes under [projects.NAME]."
    raise UserError(f"{spell(key)}: no such setting; {hint}")


def read(key: Key, value: object) -> Any:
    read_value = reader(key)
    try:
        return read_value(value)
    except UserError as error:
        raise UserError(f"{spell(key)}: {error}.") from None


def _reader_of(setting: Key) -> Reader | None:
    return next((PATTERNS[each] for each in PATTERNS if fill(each, setting) == setting), None)


def _nearest(key: Key) -> Key | None:
    """A key that works, and is surely what was meant."""
    _, setting = split_scope(key)
    above = key[: len(key) - len(setting)]
    # A key above every [table], or straight under [webhook], is right but for what leads to it.
    for pattern in PATTERNS:
        if setting in (pattern[1:], (pattern[0], *pattern[2:])) and setting[-1:] == pattern[-1:]:
            return above + pattern if len(pattern) > 1 else None
    if key[0] == "projects" and _reader_of((whole := with_a_whole_name(key))[2:]):
        return whole
    # An override may have been written as [agent.NAME] or [project.NAME].
    for table in () if above else OVERRIDING:
        if _likeness(key[:1], (table,)) >= _CLOSE and _reader_of(key[2:]):
            return (table, *key[1:])
    known = [fill(each, setting) for each in PATTERNS if above or each != ("enabled",)]
    best = max(known, key=lambda other: _likeness(setting, other))
    return above + best if _likeness(setting, best) >= _CLOSE else None


def _likeness(one: Key, other: Key) -> float:
    from difflib import SequenceMatcher

    whole = SequenceMatcher(None, spell(one).lower()[:200], spell(other)[:200]).ratio()
    return whole + 0.3 * (one[-1:] == other[-1:] and len(one) == len(other))
