"""macOS banners with nothing installed. They come from Script Editor, and cannot be withdrawn."""

import shutil

from agent_notify.channels.desktop.backend import (
    NO_ANSWER,
    NO_DESKTOP,
    REFUSED,
    SHOW_WITHIN,
    Backend,
)
from agent_notify.core.checks import Check
from agent_notify.core.notices import Alert, Outcome
from agent_notify.system import programs

PERMISSION = (
    'If no banner appears, run `display notification "hello"` once in Script Editor, and allow'
    " it in System Settings > Notifications."
)
UNCONFIRMED = Outcome(
    "submitted", "unconfirmed", f"macOS does not say whether it was shown. {PERMISSION}"
)
SCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"


class Osascript(Backend):
    name = "osascript"

    async def ready(self) -> Outcome | None:
        return None if shutil.which(self.name) else NO_DESKTOP

    async def show(self, alert: Alert, clickable: bool) -> Outcome:
        command = [self.name, "-e", SCRIPT, "--", alert.title, alert.body]
        try:
            code, _ = await programs.run_async(*command, within=SHOW_WITHIN)
        except TimeoutError:
            return NO_ANSWER
        except OSError:
            return NO_DESKTOP
        return {0: UNCONFIRMED, 1: REFUSED}.get(code, NO_ANSWER)

    async def is_last_resort(self) -> bool:
        return True

    async def withdraw(self, handle: str) -> bool:
        return True  # Its banners have no handles.

    async def checks(self) -> list[Check]:
        detail = "macOS does not say whether Script Editor may show banners."
        return [Check("desktop", "permission", "note", detail, PERMISSION)]
