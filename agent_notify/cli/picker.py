"""The live list of `pick`. Other people's text is always given to Textual as plain text."""

import asyncio
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import ClassVar, TypeVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import DataTable, Footer, Static

from agent_notify.cli import actions, listing
from agent_notify.cli.picker_dialogs import Question, Request
from agent_notify.core.events import BLOCKED
from agent_notify.core.session import Session
from agent_notify.errors import UserError
from agent_notify.store import sessions
from agent_notify.store.history import History
from agent_notify.text import clean

T = TypeVar("T")
REFRESH_EVERY = 1.0
_COLOURS = dict.fromkeys(BLOCKED, "bold yellow") | {"failed": "bold red", "finished": "bold green"}
_WIDEST = (14, 7, 11, 200, 20)  # For each column. The name takes the room that the others leave.
_NAME = 3


class Table(DataTable[Text]):
    BINDINGS: ClassVar[list[BindingType]] = [("enter", "select_cursor", "Go there")]


class Picker(App[str]):
    ENABLE_COMMAND_PALETTE = False
    CSS = """
        Table, Footer, FooterKey { background: ansi_default; color: ansi_default; }
        Table { height: 1fr; overflow-x: hidden; }
        Table:focus { background-tint: transparent; }
        Table > .datatable--header { background: ansi_default; color: ansi_default; }
        Table > .datatable--cursor { background: ansi_blue; color: ansi_bright_white; }
        FooterKey > .footer-key--key { background: ansi_default; color: ansi_cyan; }
        FooterKey > .footer-key--description { background: ansi_default; color: ansi_default; }
        #summary { padding: 0 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "answer", "Answer"),
        Binding("d", "dismiss_wait", "Dismiss"),
        Binding("s", "snooze", "Snooze"),
        Binding("r", "rename", "Rename"),
        Binding("q,escape,ctrl+c", "quit", "Quit"),
        Binding("j", "move(1)", show=False),
        Binding("k", "move(-1)", show=False),
    ]

    def __init__(self, history: History) -> None:
        super().__init__(ansi_color=True)  # The list takes the colours of the user's terminal.
        self._state = history.state
        self._sessions: list[Session] = []
        self._table = Table(cursor_type="row")
        self._summary = Static(id="summary")

    def compose(self) -> ComposeResult:
        yield self._table
        yield self._summary
        yield Footer()

    async def on_mount(self) -> None:
        await self._refresh()
        self.set_interval(REFRESH_EVERY, self._refresh)

    def action_move(self, rows: int) -> None:
        self._table.move_cursor(row=max(0, self._table.cursor_row + rows))

    async def on_data_table_row_selected(self) -> None:
        if not (session := self._chosen()):
            return
        arrival = await self._do(lambda history: actions.go_to(history, session))
        if arrival and arrival.reached == "none":
            self.notify(arrival.message, severity="warning", markup=False)
        elif arrival:
            self.exit(f"{listing.title(session)}: {arrival.message}")

    async def action_dismiss_wait(self) -> None:
        if session := self._chosen():
            await self._do(lambda history: actions.attend(history, [session], "dismissed"))
            await self._refresh()

    async def action_answer(self) -> None:
        if not (session := self._chosen()):
            return
        if not (found := await self._do(lambda history: actions.open_requests(history, session))):
            return
        request = found[0]["request"]

        async def take(choice: str | None) -> None:
            if choice and (receipt := await self._do(partial(answer, choice=choice))):
                self.notify(receipt["explanation"], markup=False)

        answer = partial(actions.answer, session=session, request=request, place="pick")
        self.push_screen(Request(listing.title(session), found[0]), take)

    def action_snooze(self) -> None:
        self._ask(
            "Snooze it for how long, until when, or off?",
            "30m",
            lambda history, session, length: actions.snooze(history, session.key, length, True),
        )

    def action_rename(self) -> None:
        session = self._chosen()
        self._ask("What is its name?", session.given_name if session else "", actions.rename)

    def _ask(
        self, question: str, suggestion: str, act: Callable[[History, Session, str], object]
    ) -> None:
        session = self._chosen()

        async def take(answer: str | None) -> None:
            if session and answer is not None:
                await self._do(lambda history: act(history, session, answer))
                await self._refresh()

        if session:
            self.push_screen(Question(f"{listing.title(session)}: {question}", suggestion), take)

    def _chosen(self) -> Session | None:
        row = self._table.cursor_row
        return self._sessions[row] if row < len(self._sessions) else None

    async def _do(self, work: Callable[[History], T]) -> T | None:
        """The work runs in a thread, with a connection of its own, so that the keys stay quick."""

        def run() -> T:
            history = History(self._state)
            with closing(history.db):
                return work(history)

        try:
            return await asyncio.to_thread(run)
        except (UserError, OSError, sqlite3.Error) as error:
            self.notify(clean(str(error)), severity="error", markup=False)
            return None

    async def _refresh(self) -> None:
        def read(history: History) -> tuple[list[Session], list[listing.Row], list[str]]:
            live = sessions.live(history)
            return live, listing.rows(history, live), listing.snooze_lines(history)

        if found := await self._do(read):
            self._show(*found)

    def _show(self, live: list[Session], rows: list[listing.Row], snoozes: list[str]) -> None:
        """The cursor stays on its session as the order changes, unless that wait is now seen."""
        chosen, position = self._chosen(), self._table.cursor_row
        for index, session in enumerate(live):
            if chosen and session.key == chosen.key and session.is_seen <= chosen.is_seen:
                position = index
        self._sessions, scrolled = live, self._table.scroll_y
        table = [line[: len(_WIDEST)] for line in listing.cells(rows)]
        widths = self._widths(table)
        self._table.clear(columns=True)
        for heading, width in zip(listing.COLUMNS, widths, strict=False):
            self._table.add_column(heading, width=width)
        for session, line in zip(live, table, strict=True):
            texts = [Text(clean(cell), "" if session.is_waiting else "dim") for cell in line]
            if session.is_waiting:
                texts[0].stylize(_COLOURS[session.state])
            for text, width in zip(texts, widths, strict=True):
                text.truncate(width, overflow="ellipsis")
            self._table.add_row(*texts)
        self._table.scroll_y = scrolled
        self._table.move_cursor(row=position)
        waiting = sum(session.is_waiting for session in live)
        summary = f"{waiting} of {len(live)} waiting." if live else "No session is open."
        self._summary.update(Text("\n".join([*map(clean, snoozes), summary])))

    def _widths(self, table: list[tuple[str, ...]]) -> list[int]:
        columns = zip(listing.COLUMNS, *table, strict=False)
        longest = [max(Text(cell).cell_len for cell in column) for column in columns]
        widths = [min(pair) for pair in zip(longest, _WIDEST, strict=False)]
        padding = 2 * len(widths) + 2  # Each column has two cells of it, and so has the scroll bar.
        widths[_NAME] = max(8, self.size.width - padding - sum(widths) + widths[_NAME])
        return widths
