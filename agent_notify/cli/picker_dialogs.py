"""The dialogs that `pick` opens over its list."""

from typing import Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import ModalScreen
from textual.widgets import Input, Label

from agent_notify.cli import actions
from agent_notify.core.offers import APPROVE, DENY
from agent_notify.text import clean

_KEYS = {APPROVE: "y", DENY: "n"}


class Question(ModalScreen[str | None]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss", "Cancel")]
    DEFAULT_CSS = """
        Question { align: left bottom; background: transparent; }
        Question > Label { width: 100%; padding: 0 1; background: $background; }
    """

    def __init__(self, question: str, suggestion: str) -> None:
        super().__init__()
        self._question, self._suggestion = question, suggestion

    def compose(self) -> ComposeResult:
        yield Label(Text(clean(self._question)))
        yield Input(self._suggestion, max_length=actions.LONGEST_NAME)
        yield Label("Enter takes it, and Escape cancels.")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)


class Request(ModalScreen[str | None]):
    """Shows an open request, and gives the choice."""

    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss", "Cancel")]
    DEFAULT_CSS = """
        Request { background: ansi_default; color: ansi_default; }
        Request > Label { width: 100%; padding: 0 1 1 1; }
        Request > #text { height: 1fr; }
        Request > #keys { dock: bottom; height: 1; padding: 0 1; background: ansi_default; }
    """

    def __init__(self, title: str, request: dict[str, Any]) -> None:
        super().__init__()
        self._heading = Text(f"{clean(title)} asks:", no_wrap=True, overflow="ellipsis")
        self._text = Text(clean(request["text"], lines=True), overflow="fold")
        self._choices: list[str] = request["choices"]

    def compose(self) -> ComposeResult:
        yield Label(self._heading)
        yield Label(self._text, id="text")
        yield Label(id="keys")

    def on_resize(self) -> None:
        keys = self._keys()
        words = [f"{key} to {keys[key]}" if key in _KEYS.values() else key for key in keys]
        line = f"Press {', '.join([*words, 'or Escape'] if words else ['Escape'])}."
        too_long = "" if self._fits() else " It does not fit here, so it cannot be approved."
        self.query_one("#keys", Label).update(Text(line + too_long))

    def on_key(self, event: events.Key) -> None:
        if choice := self._keys().get(event.key):
            event.stop()
            self.dismiss(choice)

    def _keys(self) -> dict[str, str]:
        offered = [each for each in self._choices if each == DENY or self._fits()]
        return {_KEYS.get(choice, choice): choice for choice in offered}

    def _fits(self) -> bool:
        lines = self._text.wrap(self.app.console, max(1, self.size.width - 2), overflow="fold")
        return len(lines) <= self.size.height - 4
