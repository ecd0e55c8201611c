"""The lines of `log` for what goes to no channel."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from agent_notify.core import wording
from agent_notify.core.notices import Delivery, Notice, Outcome
from agent_notify.store.history import History


def new_token() -> str:
    """A name for a notice, which reveals nothing."""
    return os.urandom(16).hex()


@dataclass
class Log:
    _history: History
    _login: str
    _clock: Callable[[], float]

    def suppressed(self, notice: Notice, reason: str) -> None:
        self.add(notice, wording.suppressed(reason))

    def problem(self, text: str) -> None:
        notice = Notice(new_token(), self._clock(), "problem", title="Problem")
        self.add(notice, Outcome("rejected", "problem", text))

    def problem_once(self, text: str, occasion: object) -> None:
        if self._history.is_new("problems", f"{occasion} {text}", self._clock()):
            self.problem(text)

    def problem_hourly(self, text: str) -> None:
        """This is for a problem that comes again with every event, and would fill the log."""
        self.problem_once(text, occasion=self._clock() // 3600)

    def add(self, notice: Notice, outcome: Outcome) -> None:
        line = Delivery(notice.token, "all", self._login, notice.at, due=None)
        line.take_outcome(outcome)
        self._history.save_notice(notice, [line])
