"""Makes other people's text safe to show. The hook and the MCP server load this: keep it lean."""

_BREAKS = (0x09, 0x0A, 0x0B, 0x0C, 0x0D, 0x85, 0x2028, 0x2029)
# C0 and C1 controls, bidirectional overrides and isolates, and two code points that XML forbids.
_CONTROLS = (
    *range(0x20),
    *range(0x7F, 0xA0),
    *range(0x202A, 0x202F),
    *range(0x2066, 0x206A),
    0xFFFE,
    0xFFFF,
)
_ONE_LINE: dict[int, str | None] = dict.fromkeys(_CONTROLS) | dict.fromkeys(_BREAKS, " ")
_LINES = _ONE_LINE | {0x0A: "\n", 0x0D: None}


def clean(text: str, *, lines: bool = False) -> str:
    """Remove control characters and lone surrogates, and line breaks too unless `lines` is set."""
    return text.translate(_LINES if lines else _ONE_LINE).encode(errors="ignore").decode()


def shorten(text: str, max_bytes: int) -> str:
    """Cut clean text to at most `max_bytes` of UTF-8, with an ellipsis where it was cut."""
    data = text.encode()
    if len(data) <= max_bytes:
        return text
    return data[: max_bytes - 3].decode(errors="ignore") + "…"


def label(text: str, max_bytes: int = 160) -> str:
    """`text` as one short line, fit for a banner."""
    return shorten(clean(text).strip(), max_bytes)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def listed(names: list[str]) -> str:
    """As in a sentence: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def dotted(*parts: str) -> str:
    return " · ".join(filter(None, parts))
