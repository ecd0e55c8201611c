"""macOS banners with nothing installed. They come from Script Editor, and cannot be withdrawn."""

import shutil

from agent_notify.channels import program
from agent_notify.channels.desktop.backend import (
    NO_ANSWER,
    NO_DESKTOP,
    REFUSED,
    SHOW_WITHIN,
    Backend,
    submitted,
)
from agent_notify.model import Check, Message, Outcome

PERMISSION = (
    'If no banner appears, run `display notification "hello"` once in Script Editor, and allow'
    " it in System Settings > Notifications."
)
_SCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"


class Osascript(Backend):
    name = "osascript"

    async def ready(self) -> Outcome | None:
        return None if shutil.which(self.name) else NO_DESKTOP

    async def show(self, message: Message, clickable: bool) -> Outcome:
        command = [self.name, "-e", _SCRIPT, "--", message.title, message.body]
        try:
            code, _ = await program.run(*command, within=SHOW_WITHIN)
        except TimeoutError:
            return NO_ANSWER
        except OSError:
            return NO_DESKTOP
        return {0: submitted(), 1: REFUSED}.get(code, NO_ANSWER)

    async def withdraw(self, handle: str) -> None:
        return

    async def checks(self) -> list[Check]:
        detail = "macOS does not say whether Script Editor may show banners"
        return [Check("desktop", "permission", "note", detail, PERMISSION)]
