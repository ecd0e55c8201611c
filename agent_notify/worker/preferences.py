"""The settings, grants and channels of each session, read again when their files change."""

import os
from collections.abc import Callable
from pathlib import Path

from agent_notify import config, files, paths
from agent_notify.channels import remote
from agent_notify.channels.base import Channel
from agent_notify.channels.expo import devices
from agent_notify.config import keys
from agent_notify.core import policy
from agent_notify.core.notices import DETAILS, Notice
from agent_notify.core.session import Session
from agent_notify.core.settings import SHARED, Command, Desktop, Scope, Settings
from agent_notify.store import manifest
from agent_notify.worker.log import Log

IN_A_REPOSITORY = (
    "The settings are in a git repository, so their commands are not run. If they are your own, run"
    " `agent-notify setup`."
)


class Preferences:
    def __init__(
        self,
        state: Path,
        desktop: Callable[[Desktop], Channel],
        command: Callable[[str, Command], Channel],
        log: Log,
    ) -> None:
        """`desktop` and `command` make those channels for some settings."""
        self._command = command
        self._state = state
        self._desktop = desktop
        self._log = log
        self._settings_file = ""
        self._files = [state / name for name in (paths.SETTINGS_PATH, paths.MANIFEST, devices.FILE)]
        self._stamps: list[tuple[int, ...]] = []
        self._config = config.Config()
        # The key of these two is the overrides that apply, which many sessions share.
        self._settings: dict[tuple[Scope, ...], Settings] = {}
        self._channels: dict[tuple[Scope, ...], dict[str, Channel]] = {}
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
        self._settings = {}
        self._channels = {}
        self._grants = {}
        self._config = self._without_a_projects_commands(config.load(Path(self._settings_file)))
        for problem in self._config.problems:
            self._log.problem_once(problem, occasion=stamps[-1])
        return True

    def settings(self, scope: Scope = SHARED) -> Settings:
        tables = self._config.tables_for(scope)
        if tables not in self._settings:
            self._settings[tables] = self._config.settings(scope)
        return self._settings[tables]

    def grant(self, agent: str, installed: bool) -> frozenset[str]:
        if (agent, installed) not in self._grants:
            self._grants[agent, installed] = manifest.grant_of(self._state, agent, installed)
        return self._grants[agent, installed]

    def grant_of(self, whose: Session | Notice) -> frozenset[str]:
        """What comes from another machine is granted what `send` is."""
        return self.grant("" if whose.host else whose.agent, whose.installed)

    def channels(self, scope: Scope) -> dict[str, Channel]:
        """Every channel by its name, granted or not. The desktop is the first."""
        tables = self._config.tables_for(scope)
        if tables not in self._channels:
            settings = self.settings(scope)
            channels = [
                self._desktop(settings.desktop),
                *remote.configured(settings, self._state),
                *(self._command(name, each) for name, each in settings.command.items() if each.run),
            ]
            self._channels[tables] = {channel.name: channel for channel in channels}
        return self._channels[tables]

    def granted(self, session: Session) -> list[Channel]:
        grant = self.grant_of(session)
        return [each for each in self.channels(session.scope).values() if each.grant in grant]

    def shows(self, session: Session, detail: str) -> bool:
        """Whether any channel that it is granted shows this much."""
        level = DETAILS.index(detail)
        return any(DETAILS.index(each.rules.detail) >= level for each in self.granted(session))

    def is_in_a_quiet_folder(self, session: Session) -> bool:
        globs = map(os.path.expanduser, self.settings(session.scope).quiet.folders)
        return policy.is_quiet_folder(session.cwd, globs)

    def _without_a_projects_commands(self, loaded: config.Config) -> config.Config:
        """Until setup has pinned the file, a project's own XDG_CONFIG_HOME could lead to it."""
        commands = [key for key in loaded.given if keys.split_scope(key)[1][0] == "command"]
        if not commands or paths.pinned_settings_file(str(self._state)):
            return loaded
        homes = (Path.home(), *Path.home().parents)
        above = (each for each in Path(self._settings_file).parents if each not in homes)
        if not any((folder / ".git").exists() for folder in above):
            return loaded
        given = {key: value for key, value in loaded.given.items() if key not in commands}
        return config.Config(given, [*loaded.problems, IN_A_REPOSITORY])
