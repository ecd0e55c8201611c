"""Printing results. Text is never read as markup, and never reaches the terminal as an escape."""

import json
import os
import re
import select
import sys
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from agent_notify.text import clean

if TYPE_CHECKING:
    from rich.console import Console

SESSION = (
    "An id, name, project, folder, branch or agent, the start of one, or a tmux pane or window."
)
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]


def say(text: str) -> None:
    print(clean(text, lines=True), flush=True)


def complain(text: str) -> None:
    print(f"agent-notify: {clean(text, lines=True)}", file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def console() -> "Console":
    """It is plain in a pipe and under NO_COLOR. A pipe's reader wants one line for each fact."""
    from rich.console import Console

    width = None if sys.stdout.isatty() else 10_000
    return Console(width=width, markup=False, emoji=False, highlight=False)


def show(text: str, mark: str = "", style: str = "") -> None:
    """Print a paragraph under its mark, which takes the style. Without a mark, the text does.

    Lines break between words, so a path or a command can still be copied, and never in a pipe.
    """
    import textwrap

    from rich.text import Text

    screen = console()
    wrapper = textwrap.TextWrapper(
        screen.width, mark, " " * len(mark), break_long_words=False, break_on_hyphens=False
    )
    paragraph = Text(wrapper.fill(with_a_tilde(clean(text))))
    paragraph.stylize(style, 0, len(mark) if mark.strip() else None)
    paragraph.highlight_regex("`[^`]+`", "cyan")
    screen.print(paragraph, soft_wrap=True)


def with_a_tilde(text: str) -> str:
    """A path in quotes is left whole, since nothing would expand a ~ there."""
    home = re.escape(os.path.expanduser("~").rstrip(os.sep))
    return re.sub(rf"(?<![^\s(]){home}(?=[/\\])", "~", text) if home else text


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*map(clean, row))
    console().print(table)


def is_still_read(after: float) -> bool:
    """Wait that many seconds, unless the reader of our output goes away first."""
    if sys.platform == "win32" or (sys.platform == "darwin" and sys.stdout.isatty()):
        time.sleep(after)  # Neither can poll such a stream.
        return True
    poll = select.poll()
    poll.register(sys.stdout, select.POLLHUP)
    return not poll.poll(after * 1000)
