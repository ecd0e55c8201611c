"""A terminal attached to a multiplexer."""

from collections.abc import Callable
from functools import cached_property

from agent_notify.core.terminal import Terminal


class Client:
    def __init__(
        self,
        find_terminal: Callable[[], Terminal],
        shows_pane: bool,
        has_focus: Callable[[], bool] = lambda: False,
    ) -> None:
        self._find_terminal = find_terminal
        self.shows_pane = shows_pane  # The pane that was asked about has this client's keyboard.
        self.has_focus = has_focus  # Whether its terminal certainly says that it is in front.

    @cached_property
    def terminal(self) -> Terminal:
        """Finding it is slow, and is needless for most clients that show another pane."""
        return self._find_terminal()
