"""What every part of the worker shares: the history, and the current settings and consent."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from agent_notify import config, policy, wording
from agent_notify.channels import remote
from agent_notify.config.schema import Settings
from agent_notify.model import DETAILS, Delivery, Notice, Outcome
from agent_notify.store import record
from agent_notify.store.history import History


class Context:
    def __init__(
        self, state: Path, desk: str, settings_file: Path, clock: Callable[[], float] = time.time
    ) -> None:
        self.state, self.desk, self.clock = state, desk, clock
        self.history = History(state)
        self._settings_file = settings_file
        self._loaded: tuple[object, config.Config] | None = None

    def settings(self, agent: str) -> Settings:
        version = stamp(self._settings_file)
        if not self._loaded or self._loaded[0] != version:
            self._loaded = version, config.load(self._settings_file)
            for problem in self._loaded[1].problems:
                if self.history.is_new("settings", f"{version} {problem}", self.clock()):
                    self.report(problem)
        return self._loaded[1].for_agent(agent)

    def consent(self, agent: str, installed: bool) -> frozenset[str]:
        return record.consent(self.state, agent, installed)

    def destinations(self, agent: str) -> list[remote.Destination]:
        return remote.destinations(self.settings(agent), self.state)

    def keeps(self, agent: str, detail: str) -> bool:
        """Whether any channel shows this much."""
        channels = [self.settings(agent).desktop.detail]
        channels += [destination.detail for destination in self.destinations(agent)]
        return max(map(DETAILS.index, channels)) >= DETAILS.index(detail)

    def is_quiet_folder(self, agent: str, cwd: str) -> bool:
        globs = map(os.path.expanduser, self.settings(agent).quiet.folders)
        return policy.is_quiet_folder(cwd, globs)

    def decline(self, notice: Notice, reason: str) -> None:
        """Leave a line in `log` for something that goes to no channel."""
        self._log(notice, wording.suppressed(reason))

    def report(self, problem: str) -> None:
        notice = Notice(new_token(), self.clock(), "problem", title="Problem")
        self._log(notice, Outcome("rejected", "problem", problem))

    def report_hourly(self, problem: str) -> None:
        """For a problem that comes again with every event, and would fill the log."""
        now = self.clock()
        if self.history.is_new("problems", f"{now // 3600} {problem}", now):
            self.report(problem)

    def _log(self, notice: Notice, outcome: Outcome) -> None:
        line = Delivery(notice.token, "all", self.desk, notice.at, None, *outcome[:3])
        self.history.save_notice(notice, [line])


def new_token() -> str:
    return os.urandom(16).hex()


def stamp(path: Path) -> tuple[int, ...] | None:
    """Changes whenever the file does."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_mtime_ns, stat.st_size
