"""Reads one value as people type it. An error says what is expected and never repeats the value."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent_notify.core.events import KINDS
from agent_notify.core.notices import CATEGORIES
from agent_notify.errors import UserError

MASK = "***"
# This is ${NAME}, or ${file:PATH}.
VARIABLE = re.compile(r"\$\{(?:(\w+)|file:([^}]+))\}")
SCHEME = re.compile(r"[A-Za-z0-9][A-Za-z0-9+.-]*://")

_UNITS = {
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 1),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1000),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60_000),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3_600_000),
    **dict.fromkeys(("d", "day", "days"), 86_400_000),
}
_NUMBER = r"(?:\d{1,12}(?:\.\d{1,20})?|\.\d{1,20})"
_CLOCK = r"(\d\d?)(?::([0-5]\d))?"
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def _word(value: object) -> str:
    return str(value).strip().lower()


def duration(value: object) -> float:
    text = _word(value)
    if re.fullmatch(_NUMBER, text):
        text += "s"
    part = rf"({_NUMBER})\s*([a-z]+)\s*"
    parts = re.findall(part, text) if re.fullmatch(f"(?:{part})+", text) else []
    if not parts or any(unit not in _UNITS for _, unit in parts):
        raise UserError('expected a duration such as 30, "30s", "1m30s", "300ms" or "2h"')
    milliseconds = sum(float(number) * _UNITS[unit] for number, unit in parts)
    if milliseconds > 365 * _UNITS["d"]:
        raise UserError("expected a duration of at most 365d")
    return round(milliseconds) / 1000


def _is_off(value: object) -> bool:
    return _word(value) in ("off", "false", "no", "never", "")


def duration_or_off(value: object) -> float | None:
    return None if _is_off(value) else duration(value) or None


def hours(value: object) -> tuple[int, int] | None:
    if _is_off(value):
        return None
    if match := re.fullmatch(rf"{_CLOCK}\s*(?:[-–—]|to)\s*{_CLOCK}", _word(value)):
        start, end = (int(match[n]) * 60 + int(match[n + 1] or 0) for n in (1, 3))
        if start != end and start < 24 * 60 and end <= 24 * 60:
            return start, end
    raise UserError('expected "off" or two different 24-hour times such as "22:00-08:00"')


def flag(value: object) -> bool:
    if _word(value) not in _FLAGS:
        raise UserError("expected true or false")
    return _FLAGS[_word(value)]


def volume(value: object) -> float:
    if not re.fullmatch(_NUMBER, _word(value)) or float(_word(value)) > 1:
        raise UserError("expected a number from 0 to 1, such as 0.5")
    return float(_word(value))


def sound(value: object) -> bool | str:
    if _word(value) in _FLAGS:
        return flag(value)
    if not _is_path(value):
        raise UserError("expected true, false or the path of a sound file")
    return str(value)


@dataclass(frozen=True)
class OneOf:
    choices: Sequence[str]

    def __call__(self, value: object) -> str:
        if _word(value) not in self.choices:
            raise UserError(f"expected one of {', '.join(self.choices)}")
        return _word(value)


def kinds(value: object) -> tuple[str, ...]:
    return _some_of(KINDS, value)


def kinds_and_categories(value: object) -> tuple[str, ...]:
    return _some_of((*KINDS, *CATEGORIES), value)


def _some_of(choices: Sequence[str], value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else _word(value).replace(",", " ").split()
    if any(_word(item) not in choices for item in items):
        raise UserError(f"expected a list of any of {', '.join(choices)}")
    return tuple(dict.fromkeys(map(_word, items)))


def command(value: object) -> tuple[str, ...]:
    """Text with a space in it could be a path, or a line for a shell."""
    words = [value] if isinstance(value, str) and len(value.split()) == 1 else value
    is_text = isinstance(words, list) and all(
        isinstance(word, str) and "\0" not in word for word in words
    )
    if not (isinstance(words, list) and is_text and words and _is_path(words[0])):
        raise UserError('expected a list of words in quotes, such as ["say", "Come back"]')
    return tuple(words)


def folders(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    if not all(map(_is_path, items)):
        raise UserError('expected a list of folders or globs, such as ["~/scratch/*"]')
    return tuple(map(str, items))


def _is_path(value: object) -> bool:
    # A control character here is a Windows path in double quotes, as in "C:\temp".
    return (
        isinstance(value, str)
        and bool(value.strip())
        and not re.search(r"[\0-\x1f\ud800-\udfff]", value)
    )


def secret(value: object) -> str:
    if not isinstance(value, str) or not value.strip().isprintable():
        raise UserError("expected one line of text in quotes")
    if value.strip().endswith(MASK):
        raise UserError("expected the secret itself, not the mask that `config show` prints")
    return value.strip()


def url(value: object) -> str:
    if not _is_url(secret(value), SCHEME.pattern):
        raise UserError("expected a URL with no spaces, such as ntfys://HOST/TOPIC, or ${NAME}")
    return secret(value)


def http_url(value: object) -> str:
    if not _is_url(secret(value), "(?i:https?)://"):
        raise UserError("expected a URL that starts with https:// or http://, or ${NAME}")
    return secret(value)


def proxy(value: object) -> str:
    """As in HTTPS_PROXY, the scheme may be left out."""
    if _is_off(value):
        return ""
    has_scheme = SCHEME.match(secret(value))
    if not _is_url(secret(value), "(?i:https?|socks5h?)://" if has_scheme else ""):
        raise UserError('expected "off", or a URL such as http://HOST:PORT or socks5://HOST:PORT')
    return secret(value)


def hosts(value: object) -> str:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) and item.isprintable() for item in items):
        raise UserError('expected hosts such as "localhost,.example.com"')
    return ",".join(" ".join(map(str, items)).replace(",", " ").split())


def absolute_path(value: object) -> str:
    if value != "" and not (_is_path(value) and os.path.isabs(os.path.expanduser(str(value)))):
        raise UserError("expected a path that starts at the root, or with ~")
    return str(value)


def _is_url(text: str, scheme: str) -> bool:
    """A variable may stand for the scheme, and the path in a ${file:PATH} may have spaces."""
    start = "" if VARIABLE.match(text) else scheme
    return bool(re.fullmatch(rf"{start}\S+", VARIABLE.sub("x", text)))
