"""Small files that tell a session's hooks of its messages, so that no hook opens the database.

They are hints: the worker raises them again from the database. The hook loads this: keep it lean.
Our plugins use the same names.
"""

import os

from agent_notify import files
from agent_notify.agents.base import NUDGE

FOLDER = "mail"
PENDING = "pending"  # Some message is unacknowledged. Like the next two, it holds the nudge.
NEW = "new"  # Asks for one nudge in mid-turn.
WAKE = "wake"  # Asks for one wake-up.
TOLD = "told"  # The user was told of unread messages. It holds the login that shows the banner.
PROMPTED = "prompted"  # Its time is that of the user's latest prompt.


def pending_line(count: int) -> str:
    return "1 message pending" if count == 1 else f"{count} messages pending"


def nudge(count: int) -> str:
    """All that a hook or a wake-up ever says. Agents trust these, so no peer's text is in it."""
    return f"{NUDGE}{pending_line(count)}. Call the read_messages tool."


def is_any_new(state: str) -> bool:
    return any(name.endswith(f".{NEW}") for name in os.listdir(os.path.join(state, FOLDER)))


class Flags:
    def __init__(self, state: str, key: str) -> None:
        self._folder = os.path.join(os.path.abspath(state), FOLDER)
        self._name = key.encode(errors="replace").hex()[:200]

    def path(self, flag: str) -> str:
        return os.path.join(self._folder, f"{self._name}.{flag}")

    def read(self, flag: str) -> str:
        try:
            with open(self.path(flag), "rb") as file:
                return file.read().decode()
        except FileNotFoundError:
            return ""

    def put(self, flag: str, text: str = "") -> None:
        self.make_folder()
        files.write_atomically(self.path(flag), text.encode(), durable=False)

    def take(self, flag: str) -> bool:
        """Lower the flag. Of several processes that try, one alone gets True."""
        return files.delete(self.path(flag))

    def make_folder(self) -> None:
        files.make_private_folder(self._folder)

    def follow_prompts(self) -> None:
        if not os.path.exists(self.path(PROMPTED)):
            self.put(PROMPTED)
            os.utime(self.path(PROMPTED), (0, 0))

    def note_prompt(self) -> None:
        """This does nothing for a session that has never sent or been sent a message."""
        try:
            os.utime(self.path(PROMPTED))
        except FileNotFoundError:
            return

    def prompted_at(self) -> float:
        try:
            return os.stat(self.path(PROMPTED)).st_mtime
        except FileNotFoundError:
            return 0.0
