"""What `pick` shows, and what its keys do."""

import asyncio
import math
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any, ClassVar, TypeVar

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from agent_notify import agents, config
from agent_notify.cli import actions, listing, peek
from agent_notify.cli.dialogs import Answer, Question, RequestScreen
from agent_notify.cli.pick.widgets import Help, Preview, list_of
from agent_notify.core.offers import APPROVE, DENY
from agent_notify.core.session import Session
from agent_notify.errors import UserError
from agent_notify.store.history import History
from agent_notify.system.threads import in_thread
from agent_notify.text import clean
from agent_notify.worker import sessions

T = TypeVar("T")
TICK = 1.0
PREVIEW_EVERY = 3.0
READ_AT_LEAST_EVERY = 10.0  # A process can die with no word in the history.
SHARE_OF_A_CORE = 0.02  # With many sessions, the list is read again less often.
KEYS = "Enter Go there  d Dismiss  s Snooze  r Rename  / Filter  ? Help  q Quit"


class Picker(App[str | list[str]]):
    """It ends with what to say, or with the command that attaches to the chosen session."""

    ENABLE_COMMAND_PALETTE = False
    CSS = """
        Screen { background: ansi_default; color: ansi_default; overflow: hidden; }
        #list, #foot, Preview { margin: 0 1; text-wrap: nowrap; text-overflow: clip; }
        Preview { height: 1fr; margin: 1 1 0 1; }
        #foot { dock: bottom; height: auto; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)"),
        Binding("up,k", "move(-1)"),
        Binding("pagedown", "move(10)"),
        Binding("pageup", "move(-10)"),
        Binding("end,G", "move(1_000_000)"),
        Binding("home,g", "move(-1_000_000)"),
        Binding("enter", "go"),
        *(Binding(str(row + 1), f"go_to_row({row})") for row in range(9)),
        Binding("y", f"answer('{APPROVE}')"),
        Binding("n", f"answer('{DENY}')"),
        Binding("a", "answer('')"),
        Binding("d", "dismiss_wait"),
        Binding("s", "snooze"),
        Binding("r", "rename"),
        Binding("slash", "filter"),
        Binding("p", "toggle_preview"),
        Binding("question_mark", "help"),
        Binding("escape", "back"),
        Binding("q,ctrl+c", "quit"),
    ]

    def __init__(self, history: History) -> None:
        super().__init__(ansi_color=True)  # The list takes the colours of the user's terminal.
        self._history = history
        self._live: list[Session] = []
        self._notes: list[str] = []
        self._rows: dict[str, listing.Row] = {}  # These are the ones that have been on the screen.
        self._filter = ""
        self._is_typing = False
        self._sessions: list[Session] = []  # These are the ones that pass the filter.
        self._cursor = 0
        self._top = 0
        self._changes: int | None = None
        self._read_at = 0.0
        self._affordable_at = 0.0
        self._previewed: object = None
        self._preview_again_at = 0.0
        self._list = Static(id="list")
        self._preview = Preview()
        self._foot = Static(id="foot")
        settings = config.of_state(history.state).settings()
        self._preview.display = settings.pick.preview

    def compose(self) -> ComposeResult:
        yield self._list
        yield self._preview
        yield self._foot

    async def on_mount(self) -> None:
        await self._read()
        self.set_interval(TICK, self._tick)

    async def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """A key that is meant for a dialog must not act on the list behind it."""
        return len(self.screen_stack) == 1 or action == "quit"

    async def on_key(self, event: events.Key) -> None:
        if not self._is_typing or event.key in ("up", "down", "ctrl+c"):
            return
        event.prevent_default()
        if event.key in ("enter", "escape"):
            self._is_typing = False
        if event.key in ("backspace", "escape"):
            self._filter = self._filter[:-1] if event.key == "backspace" else ""
        elif event.is_printable:
            self._filter += event.character or ""
        await self._arrange()

    async def on_mouse_scroll_down(self) -> None:
        await self.action_move(1)

    async def on_mouse_scroll_up(self) -> None:
        await self.action_move(-1)

    async def action_move(self, rows: int) -> None:
        self._cursor = max(0, min(self._cursor + rows, len(self._sessions) - 1))
        await self._draw()

    async def action_go_to_row(self, row: int) -> None:
        if self._top + row < len(self._sessions) and row < self._room():
            await self.action_move(self._top + row - self._cursor)
            await self.action_go()

    async def action_go(self) -> None:
        if not (session := self._chosen()):
            return
        if not (arrival := await self._do(lambda history: actions.go_to(history, session))):
            return
        command = await self._do(lambda history: actions.attach_command(history, session, arrival))
        if command or arrival.reached != "none":
            self.exit(command or f"{listing.title(session)}: {arrival.message}")
        else:
            self.notify(arrival.message, severity="warning", markup=False)

    async def action_answer(self, choice: str) -> None:
        """A choice that the preview cannot vouch for opens the whole request instead."""
        if not (session := self._chosen()):
            return
        if (request := self._preview.request) and self._preview.allows(choice):
            await self._answer(session, request, Answer(choice))
        elif found := await self._do(lambda history: actions.open_requests(history, session)):

            async def take(given: Answer | None) -> None:
                if given:
                    await self._answer(session, found[0], given)

            self.push_screen(RequestScreen(listing.title(session), found[0]), take)

    async def action_dismiss_wait(self) -> None:
        if session := self._chosen():
            await self._do(lambda history: actions.mark_seen(history, [session]))
            await self._read()

    def action_snooze(self) -> None:
        self._ask(
            "Snooze it for how long, until when, or off?",
            "30m",
            lambda history, session, length: actions.snooze(history, session.key, length, True),
        )

    def action_rename(self) -> None:
        session = self._chosen()
        self._ask("What is its name?", session.given_name if session else "", actions.rename)

    async def action_filter(self) -> None:
        self._is_typing = True
        await self._draw()

    async def action_back(self) -> None:
        if not self._filter:
            self.exit()
        self._filter = ""
        await self._arrange()

    async def action_toggle_preview(self) -> None:
        self._preview.display = not self._preview.display
        await self._draw()

    def action_help(self) -> None:
        self.push_screen(Help())

    async def _answer(self, session: Session, request: dict[str, Any], given: Answer) -> None:
        self._preview.show(None)
        receipt = await self._do(
            lambda history: actions.answer(
                history, session, request["request"], given.choice, "pick", given.reason
            )
        )
        if receipt and receipt["status"] != "answered":
            self.notify(receipt["explanation"], markup=False)
        self._previewed = None
        await self._read()

    def _ask(
        self, question: str, suggestion: str, act: Callable[[History, Session, str], object]
    ) -> None:
        session = self._chosen()

        async def take(answer: str | None) -> None:
            if session and answer is not None:
                await self._do(lambda history: act(history, session, answer))
                await self._read()

        if session:
            heading = f"{listing.title(session)}: {question}"
            self.push_screen(Question(heading, suggestion, actions.LONGEST_NAME), take)

    def _chosen(self) -> Session | None:
        return self._sessions[self._cursor] if self._cursor < len(self._sessions) else None

    async def _in_a_thread(self, work: Callable[[History], T]) -> T:
        """The work has a connection of its own, so that the keys stay quick."""

        def run() -> T:
            history = History(self._history.state)
            with closing(history.db):
                return work(history)

        return await in_thread(run)

    async def _do(self, work: Callable[[History], T]) -> T | None:
        try:
            return await self._in_a_thread(work)
        except (UserError, OSError, sqlite3.Error) as error:
            self.notify(clean(str(error)), severity="error", markup=False)
            return None

    async def _tick(self) -> None:
        now = time.monotonic()
        self._history = listing.follow(self._history) or self._history
        has_changed = self._history.changes_by_others() != self._changes
        if now >= self._affordable_at and (
            has_changed or now - self._read_at >= READ_AT_LEAST_EVERY
        ):
            await self._read()
        else:
            await self._draw()

    async def _read(self) -> None:
        self._changes = self._history.changes_by_others()
        began = time.process_time()
        found = await self._do(
            lambda history: (sessions.live(history), listing.quiet_lines(history))
        )
        self._read_at = time.monotonic()
        self._affordable_at = self._read_at + (time.process_time() - began) / SHARE_OF_A_CORE - TICK
        if found:
            self._live, self._notes = found
            self._rows = {}
            await self._arrange()

    async def _arrange(self) -> None:
        """The cursor stays on its session as the order changes, unless that has been dealt with."""
        before = self._chosen()
        words = self._filter.casefold().split()
        self._sessions = [
            each for each in self._live if all(word in _words(each) for word in words)
        ]
        keys = [each.key for each in self._sessions]
        if before and before.key in keys:
            index = keys.index(before.key)
            is_dealt_with = _needs_the_user(before) and not _needs_the_user(self._sessions[index])
            waits = [at for at, each in enumerate(self._sessions) if _needs_the_user(each)]
            later = [at for at in waits if at >= self._cursor]
            self._cursor = (later or waits or [index])[0] if is_dealt_with else index
        await self.action_move(0)

    def _room(self) -> int:
        """How many rows of the list fit."""
        height = self.size.height - 3 - len(self._notes)
        return max(1, height // 2 if self._preview.display else height)

    async def _draw(self) -> None:
        room = self._room()
        self._top = max(
            0, min(self._top, self._cursor, len(self._sessions) - room), self._cursor - room + 1
        )
        shown = self._sessions[self._top : self._top + room]
        self._update_preview()
        known = self._rows
        if new := [each for each in shown if each.key not in known]:
            rows = await self._do(lambda history: listing.rows(history, new)) or []
            known |= {each.key: row for each, row in zip(new, rows, strict=False)}
            if rows and known is self._rows:
                await self._draw()  # The cursor may have moved meanwhile.
            return
        rows = [known[each.key] for each in shown]
        self._list.update(list_of(rows, self._cursor - self._top, self.size.width - 2))
        foot = [*map(Text, map(clean, self._notes)), Text(self._summary()), Text(KEYS, "dim")]
        self._foot.update(Text("\n").join(foot))

    def _summary(self) -> str:
        if self._is_typing or self._filter:
            caret = "▏" if self._is_typing else ""
            return f"Filter: {self._filter}{caret}  ({len(self._sessions)} of {len(self._live)})"
        waiting = sum(session.is_waiting for session in self._live)
        return f"{waiting} of {len(self._live)} waiting." if self._live else "No session is open."

    def _update_preview(self) -> None:
        """A request is read once. Anything else can change with no event, so is read again."""
        session = self._chosen() if self._preview.display else None
        subject = session and (session.key, session.state, session.wait and session.wait.id)
        is_new = subject != self._previewed
        if is_new:
            self._previewed = subject
            self._preview.show(None, note="Reading…" if session else "")
        is_due = not self._preview.request and time.monotonic() >= self._preview_again_at
        if session and (is_new or is_due):
            self._preview_again_at = math.inf
            self.run_worker(self._read_preview(session, subject), exclusive=True)

    async def _read_preview(self, session: Session, subject: object) -> None:
        await asyncio.sleep(0.05)  # A key that is held down moves on before this reads anything.
        try:
            found, request = await self._in_a_thread(lambda history: peek.read(history, session))
            note = ""
        except (UserError, OSError, sqlite3.Error) as error:
            found = None
            request = None
            note = str(error)
        if subject == self._previewed:
            if not session.host:  # That would take a login over ssh each time.
                self._preview_again_at = time.monotonic() + PREVIEW_EVERY
            self._preview.show(found, request, note)


def _needs_the_user(session: Session) -> bool:
    return session.is_waiting and not (session.wait and session.wait.seen)


def _words(session: Session) -> str:
    words = (
        agents.label(session.agent),
        session.name,
        session.project,
        session.title,
        session.state,
    )
    return " ".join(words).casefold()
