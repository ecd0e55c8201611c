"""The list, the preview and the help. Each draws only what is on the screen."""

import time
from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.screen import ModalScreen
from textual.widgets import Static

from agent_notify.cli import table
from agent_notify.cli.dialogs import colour_of, rows
from agent_notify.core.offers import APPROVE, DENY
from agent_notify.peek.reading import Peek
from agent_notify.text import clean

READ_WITHIN = 0.5  # A key that comes sooner after a request appears was meant for something else.
HELP = """\
↑ ↓ j k   Move. Page Up, Page Down, Home and End work too.
Enter     Go to the session.
1 to 9    Go to the session in that row.
y, n      Approve or deny the request in the preview.
a         Read the whole request, choose an option, or deny with a reason.
d         Dismiss its alerts.
s         Snooze it.
r         Rename it.
/         Filter by agent, name or state. Escape clears the filter.
p         Hide or show the preview.
q         Quit.

Answering needs `agent-notify setup --answer`. Any key closes this."""
_HEADINGS = {"request": "It asks", "message": "It said", "pane": "Its pane"}


def list_of(shown: list[table.Row], cursor: int, width: int) -> Text:
    heading, *lines = table.fitted(shown, width - 2)
    numbered = [Text.assemble("  ", heading)]
    for index, line in enumerate(lines):
        numbered.append(Text.assemble((f"{index + 1} " if index < 9 else "  ", "cyan"), line))
        if index == cursor:
            numbered[-1] = Text(numbered[-1].plain, "bold reverse")
            numbered[-1].align("left", width)
    return Text("\n").join(numbered)


class Preview(Static):
    """It knows which request it shows, so that a key can answer only that one."""

    def __init__(self) -> None:
        super().__init__()
        self.request: dict[str, Any] | None = None
        self._found: Peek | None = None
        self._note = ""
        self._since = 0.0
        self._is_whole = False

    def show(
        self, found: Peek | None, request: dict[str, Any] | None = None, note: str = ""
    ) -> None:
        if (found, request, note) != (self._found, self.request, self._note):
            self._found = found
            self.request = request
            self._note = note
            self.on_resize()

    def allows(self, choice: str) -> bool:
        """The rule is that of `answer`: Approve needs all of the request to have been shown."""
        is_offered = bool(self.request and choice in self.request["choices"])
        has_been_up = self.display and time.monotonic() - self._since >= READ_WITHIN
        return is_offered and has_been_up and (choice == DENY or self._is_whole)

    def on_resize(self) -> None:
        self._since = time.monotonic()
        width = self.size.width
        room = self.size.height - 1
        lines = self._lines(width)
        self._is_whole = len(lines) <= room
        if not self._is_whole and self._found and room > 1:
            more = [Text(f"… {len(lines) - room + 1} more lines", "dim")]
            # A message's question is at its end.
            is_request = self._found.source == "request"
            lines = lines[: room - 1] + more if is_request else more + lines[1 - room :]
        rule = Text(f"── {self._heading()} ".ljust(width, "─"), "dim")
        self.update(Text("\n").join([rule, *lines[: max(room, 0)]]))

    def _lines(self, width: int) -> list[Text]:
        if not self._found:
            return list(Text(clean(self._note), "dim").wrap(self.app.console, max(width, 2)))
        lines = clean(self._found.text, lines=True).split("\n")
        if self._found.source == "request":
            return [Text(row, colour_of(line)) for line in lines for row in rows(line, width)]
        if self._found.source == "pane":
            return [Text(rows(line, width)[0]) for line in lines]
        ends = [Text(line[-2000:]) for line in lines[-200:]]
        return [row for line in ends for row in line.wrap(self.app.console, max(width, 2))]

    def _heading(self) -> str:
        heading = _HEADINGS[self._found.source] if self._found else "Preview"
        choices = self.request["choices"] if self.request else []
        keys = {
            "y approves": APPROVE in choices and self._is_whole,
            "n denies": DENY in choices,
            "a opens it": bool(self.request),
        }
        hints = ", ".join(hint for hint in keys if keys[hint])
        return f"{heading}: {hints}" if hints else heading


class Help(ModalScreen[None]):
    DEFAULT_CSS = "Help { background: ansi_default; color: ansi_default; padding: 1 2; }"

    def compose(self) -> ComposeResult:
        yield Static(Text(HELP))

    def on_key(self) -> None:
        self.dismiss()
