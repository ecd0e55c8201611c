"""Printing results. Text is never read as markup, and never reaches the terminal as an escape."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated

import typer

from agent_notify.text import clean

SESSION = "An id, name, project, folder, branch or agent, or the start of one."
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]


def say(text: str) -> None:
    print(clean(text, lines=True), flush=True)


def complain(text: str) -> None:
    print(f"agent-notify: {clean(text, lines=True)}", file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(Text(clean(cell)) for cell in row))
    # A pipe has no width, and its reader wants one line a row.
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)
