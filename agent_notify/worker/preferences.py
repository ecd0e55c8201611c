"""The settings, grants and channels in force for each agent, read again when their files change."""

import os
from collections.abc import Callable
from pathlib import Path

from agent_notify import config, files, paths
from agent_notify.channels import remote
from agent_notify.channels.base import Channel
from agent_notify.core import policy
from agent_notify.core.notices import DETAILS, Notice
from agent_notify.core.session import Session
from agent_notify.core.settings import Desktop, Settings
from agent_notify.store import devices, grants
from agent_notify.worker.log import Log


class Preferences:
    def __init__(self, state: Path, desktop: Callable[[Desktop], Channel], log: Log) -> None:
        """`desktop` makes the desktop channel for some settings."""
        self._state, self._desktop, self._log = state, desktop, log
        self._settings_file = ""
        self._files = [state / name for name in (paths.SETTINGS_PATH, paths.MANIFEST, devices.FILE)]
        self._stamps: list[tuple[int, ...]] = []
        self._config = config.Config()
        self._settings: dict[str, Settings] = {}
        self._channels: dict[str, dict[str, Channel]] = {}
        self._grants: dict[tuple[str, bool], frozenset[str]] = {}

    def refresh(self) -> bool:
        """Forget what was read if a file has changed, and return whether one has."""
        stamps = [files.stamp(path) for path in self._files]
        if stamps[:1] != self._stamps[:1]:
            self._settings_file = paths.settings_file(str(self._state))
        stamps.append(files.stamp(self._settings_file))
        if stamps == self._stamps:
            return False
        self._stamps = stamps
        self._settings, self._channels, self._grants = {}, {}, {}
        self._config = config.load(Path(self._settings_file))
        for problem in self._config.problems:
            self._log.problem_once(problem, occasion=stamps[-1])
        return True

    def settings(self, agent: str) -> Settings:
        if agent not in self._settings:
            self._settings[agent] = self._config.for_agent(agent)
        return self._settings[agent]

    def grant(self, agent: str, installed: bool) -> frozenset[str]:
        if (agent, installed) not in self._grants:
            self._grants[agent, installed] = grants.of(self._state, agent, installed)
        return self._grants[agent, installed]

    def grant_of(self, whose: Session | Notice) -> frozenset[str]:
        """What comes from another machine is granted what `send` is."""
        return self.grant("" if whose.host else whose.agent, whose.installed)

    def channels(self, agent: str) -> dict[str, Channel]:
        """Every channel by its name, granted or not. The desktop is the first."""
        if agent not in self._channels:
            settings = self.settings(agent)
            desktop = self._desktop(settings.desktop)
            channels: list[Channel] = [desktop, *remote.configured(settings, self._state)]
            self._channels[agent] = {channel.name: channel for channel in channels}
        return self._channels[agent]

    def granted(self, session: Session) -> list[Channel]:
        grant = self.grant_of(session)
        return [each for each in self.channels(session.agent).values() if each.grant in grant]

    def shows(self, session: Session, detail: str) -> bool:
        """Whether any channel that it is granted shows this much."""
        level = DETAILS.index(detail)
        return any(DETAILS.index(each.rules.detail) >= level for each in self.granted(session))

    def is_quiet_folder(self, agent: str, cwd: str) -> bool:
        globs = map(os.path.expanduser, self.settings(agent).quiet.folders)
        return policy.is_quiet_folder(cwd, globs)
