"""What a hook may tell its session of pending messages. The hook loads this: keep it lean."""

import os

from agent_notify.inbox import flags


class Nudges:
    def __init__(self, state: str, agent: str, session: str) -> None:
        self._state = state
        self._agent = agent
        self._flags = flags.Flags(state, f"{agent}:{session}")

    def at_start(self) -> str:
        line = self._pending()
        if line:
            self._flags.take(flags.NEW)
        return line

    def at_prompt(self, is_from_user: bool) -> str:
        if is_from_user:
            self._flags.note_prompt()
        return self.at_start()

    def in_mid_turn(self) -> str:
        return self._pending() if self._flags.take(flags.NEW) else ""

    def file_to_watch(self) -> str:
        self._flags.make_folder()
        return self._flags.path(flags.WAKE)

    def on_change(self, path: str) -> str:
        """An agent also reports the files that other hooks watch."""
        is_ours = os.path.basename(path) == os.path.basename(self._flags.path(flags.WAKE))
        return self._pending() if is_ours and self._flags.take(flags.WAKE) else ""

    def _pending(self) -> str:
        line = self._flags.read(flags.PENDING)
        return line if line and self._is_granted() else ""

    def _is_granted(self) -> bool:
        """A running agent may still hold a command that `remove` or `--no-inbox` took out."""
        from pathlib import Path

        from agent_notify.store import manifest

        return "inbox" in manifest.grant_of(Path(self._state), self._agent, installed=True)
