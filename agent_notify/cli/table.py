"""The sessions as a table, with one line for each, in `status` and in `pick`."""

import time
from typing import TYPE_CHECKING, Any

from agent_notify import agents
from agent_notify.core import wording
from agent_notify.core.events import BLOCKED
from agent_notify.text import clean, dotted

if TYPE_CHECKING:
    from rich.text import Text

Row = dict[str, Any]
COLUMNS = ("State", "For", "Agent", "Name", "Where", "Session")
_AGENT, _NAME, _WHERE, _SESSION = range(2, 6)
_GAP = "  "
_WIDEST_AGENT = 14
_NARROWEST_WHERE = 8
_COLOURS = dict.fromkeys(BLOCKED, "bold yellow") | {"failed": "bold red", "finished": "bold green"}


def in_full(rows: list[Row]) -> list[str]:
    """The heading and the rows, with nothing cut, for a pipe."""
    lines = [COLUMNS, *_cells(rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return [_GAP.join(map(str.ljust, line, widths)).rstrip() for line in lines]


def fitted(rows: list[Row], width: int) -> list["Text"]:
    """The heading and the rows, in colour, each on one line of that width."""
    from rich.cells import cell_len
    from rich.text import Text

    lines = [COLUMNS, *_cells(rows)]
    wanted = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    longest_name = max(cell_len(row["name"]) for row in [{"name": COLUMNS[_NAME]}, *rows])
    widths = _widths(wanted, longest_name, width)
    styles = ["bold", *("" if row["waiting"] else "dim" for row in rows)]
    colours = ["", *(_COLOURS.get(row["state"], "") if row["waiting"] else "" for row in rows)]
    result = []
    for line, style, colour in zip(lines, styles, colours, strict=True):
        cells = [Text(_cut(cell, room)) for cell, room in zip(line, widths, strict=True) if room]
        cells[0].stylize(colour)
        result.append(Text(_GAP, style, no_wrap=True, overflow="crop").join(cells))
    return result


def _widths(wanted: list[int], longest_name: int, width: int) -> list[int]:
    """The name matters most. The id gives way first, then the title, and then the place."""
    widths = list(wanted)
    widths[_AGENT] = min(widths[_AGENT], _WIDEST_AGENT)

    def spare() -> int:
        return width - sum(each + len(_GAP) for each in widths if each) + len(_GAP)

    if spare() < 0:
        widths[_SESSION] = 0
    for column, least in ((_NAME, longest_name), (_WHERE, _NARROWEST_WHERE)):
        widths[column] = min(widths[column], max(least, widths[column] + spare()))
    if spare() < 0:
        widths[_WHERE] = 0
        widths[_NAME] = min(wanted[_NAME], max(len(COLUMNS[_NAME]), widths[_NAME] + spare()))
    return widths


def _cut(cell: str, room: int) -> str:
    """A session's number is at the end of its name, and tells it from its twin."""
    from rich.cells import cell_len, set_cell_size

    if cell_len(cell) <= room:
        return set_cell_size(cell, room)
    number = cell.rpartition(" ")[2]
    end = f"… {number}" if number[:1] == "#" and number[1:].isdecimal() else "…"
    return set_cell_size(set_cell_size(cell, max(0, room - len(end))) + end, room)


def _cells(rows: list[Row]) -> list[tuple[str, ...]]:
    ids = [row["session"] for row in rows]
    return [
        (
            _state(row),
            wording.duration(time.time() - row["since"]),
            clean(agents.label(row["agent"])),
            clean(dotted(row["name"], row["title"])),
            clean(row["where"]),
            clean(_shortest_prefix(row["session"], ids)),
        )
        for row in rows
    ]


def _state(row: Row) -> str:
    mark = next((each for each in ("disabled", "snoozed", "seen", "dismissed") if row[each]), "")
    return f"{row['state']}, {mark}" if mark else str(row["state"])


def _shortest_prefix(id: str, ids: list[str]) -> str:
    """The shortest start of the id that is still of use as SESSION."""
    others = [other for other in ids if other[:8] == id[:8] and other != id]
    lengths = (n for n in range(8, len(id)) if not any(each.startswith(id[:n]) for each in others))
    return id[: next(lengths, len(id))]
