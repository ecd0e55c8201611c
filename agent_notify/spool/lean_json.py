"""JSON for the hook: the standard library's C scanner and encoder, without the `json` package.

That package imports `re`, which would be a third of the hook's whole time.
"""

from __future__ import annotations

import _json
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Options:
    """What the scanner would read from a `json.JSONDecoder`."""

    strict = False  # Allows a raw tab or line break in a string.
    parse_float = parse_constant = float
    parse_int = int

    def __getattr__(self, name: str) -> None:
        """The other options are hooks, which we do not use. Python 3.15 added `array_hook`."""


_c: Any = _json


def loads(text: str) -> Any:
    """Raises ValueError, or RecursionError for a value that is nested too deeply."""
    text = text.strip(" \t\r\n")
    try:
        value, end = _c.make_scanner(_Options())(text, 0)
    except (StopIteration, SystemError):  # Without `json` loaded, its errors are SystemErrors.
        end = -1
    if end != len(text):
        raise ValueError("not valid JSON")
    return value


def dumps(value: object) -> bytes:
    """The JSON is compact ASCII, with sorted keys."""
    encode = _c.make_encoder(
        None, None, _c.encode_basestring_ascii, None, ":", ",", True, False, True
    )
    return "".join(encode(value, 0)).encode()


def digest(*values: object) -> str:
    """A checksum that tells the tool calls of one session apart without keeping what they say."""
    return f"{zlib.crc32(dumps(values)):08x}"
