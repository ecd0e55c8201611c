"""The line that `pick` opens for typing in, and the pager in which a request is answered."""

from typing import Any, ClassVar, NamedTuple

from rich.cells import chop_cells
from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.screen import ModalScreen
from textual.widgets import Input, Label

from agent_notify.cli import actions
from agent_notify.core.offers import APPROVE, DENY
from agent_notify.text import clean

Json = dict[str, Any]
_KEYS = {APPROVE: "y", DENY: "n"}
_COLOURS = {"+": "green", "-": "red", "↳": "bold"}
_OTHER_ROWS = 4  # The heading and its gap, and the two lines at the foot.


class Question(ModalScreen[str | None]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss", "Cancel")]
    DEFAULT_CSS = """
        Question { align: left bottom; background: transparent; }
        Question > Label { width: 100%; padding: 0 1; background: $background; }
    """

    def __init__(self, question: str, suggestion: str, longest: int) -> None:
        super().__init__()
        self._question = question
        self._suggestion = suggestion
        self._longest = longest

    def compose(self) -> ComposeResult:
        yield Label(Text(clean(self._question)))
        yield Input(self._suggestion, max_length=self._longest)
        yield Label("Press Enter to confirm, or Escape to cancel.")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)


class Answer(NamedTuple):
    choice: str
    reason: str = ""


def rows(text: str, width: int) -> list[str]:
    """The text as a screen breaks it. No space is lost at a break."""
    return [row for line in text.split("\n") for row in chop_cells(line, max(width, 2)) or [""]]


def colour_of(line: str) -> str:
    return _COLOURS.get(line[:1], "")


class RequestScreen(ModalScreen[Answer | None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        ("escape,q,ctrl+c", "dismiss", "Cancel"),
        ("down,j", "move(1)", ""),
        ("up,k", "move(-1)", ""),
        ("pagedown,space", "turn(1)", ""),
        ("pageup,b", "turn(-1)", ""),
        ("end,G", "turn(1_000_000)", ""),
        ("home,g", "turn(-1_000_000)", ""),
    ]
    DEFAULT_CSS = """
        RequestScreen { background: ansi_default; color: ansi_default; overflow: hidden; }
        RequestScreen > Label { width: 100%; padding: 0 1; text-wrap: nowrap; }
        RequestScreen > #heading { height: 2; }
        RequestScreen > #text { height: 1fr; text-overflow: clip; }
        RequestScreen > #foot { height: 2; background: ansi_default; }
    """

    def __init__(self, title: str, request: Json, keys: dict[str, str] | None = None) -> None:
        """`keys` gives the choice for each key, in place of the request's own choices."""
        super().__init__()
        self._heading = Text(f"{clean(title)} asks:", no_wrap=True, overflow="ellipsis")
        self._lines = clean(request["text"], lines=True).split("\n")
        self._gap: str = request["gap"]
        self._keys = keys or {_KEYS.get(choice, choice): choice for choice in request["choices"]}
        self._takes_reason = not keys and request["takes_reason"] and DENY in request["choices"]
        self._rows: list[Text] = []
        self._top = 0
        self._was_read = False  # Its end has been on the screen.

    def compose(self) -> ComposeResult:
        yield Label(self._heading, id="heading")
        yield Label(id="text")
        yield Label(id="foot")

    def on_resize(self) -> None:
        self._rows = [
            Text(row, colour_of(line))
            for line in self._lines
            for row in rows(line, self.size.width - 2)
        ]
        self.action_move(0)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(3)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-3)

    def on_key(self, event: events.Key) -> None:
        choice = self._keys.get(event.key)
        if choice and (choice == DENY or self._was_read):
            event.stop()
            self.dismiss(Answer(choice))
        elif event.key == "r" and self._takes_reason:
            event.stop()
            asking = Question("Deny it, and tell the agent:", "", actions.LONGEST_REASON)
            self.app.push_screen(asking, self._deny_with)

    def action_turn(self, pages: int) -> None:
        self.action_move(pages * self._height())

    def action_move(self, count: int) -> None:
        height = self._height()
        self._top = max(0, min(self._top + count, len(self._rows) - height))
        bottom = min(self._top + height, len(self._rows))
        has_room = self.size.height > _OTHER_ROWS
        self._was_read = self._was_read or (has_room and bottom == len(self._rows))
        self.query_one("#text", Label).update(Text("\n").join(self._rows[self._top : bottom]))
        self.query_one("#foot", Label).update(Text(f"{self._status(bottom)}\n{self._hint()}"))

    def _deny_with(self, reason: str | None) -> None:
        if reason is not None:
            self.dismiss(Answer(DENY, reason))

    def _height(self) -> int:
        return max(1, self.size.height - _OTHER_ROWS)

    def _status(self, bottom: int) -> str:
        if self._gap:
            return f"No approving here. {self._gap}"
        if len(self._rows) <= self._height():
            return ""
        place = f"Lines {self._top + 1} to {bottom} of {len(self._rows)}."
        return place if self._was_read else f"{place} Read to the end with Space or the arrows."

    def _hint(self) -> str:
        words = [
            key if key == choice else f"{key} to {'choose ' * choice.isdecimal()}{choice}"
            for key, choice in self._keys.items()
            if choice == DENY or self._was_read
        ]
        if self._takes_reason:
            words.append("r to deny with a reason")
        return f"Press {', '.join(words)}, or Escape." if words else "Escape cancels."


class _Pager(App[Answer | None]):
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, request_screen: RequestScreen) -> None:
        super().__init__(ansi_color=True)
        self._request_screen = request_screen

    def on_mount(self) -> None:
        self.push_screen(self._request_screen, self.exit)


def confirm(title: str, request: Json, choice: str) -> bool:
    """Take over the terminal until the user has confirmed that choice, or has left."""
    return _Pager(RequestScreen(title, request, {"y": choice})).run() is not None
