"""macOS banners through terminal-notifier, versions 2 and 3."""

import asyncio
import os
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from agent_notify.channels.desktop.backend import (
    NO_ANSWER,
    NO_DESKTOP,
    READY_WITHIN,
    REFUSED,
    SHOW_WITHIN,
    Backend,
    broken,
    click_command,
    submitted,
)
from agent_notify.core.checks import Check
from agent_notify.core.notices import Alert, Outcome
from agent_notify.paths import APP
from agent_notify.system import programs

# An agent started from the Dock has neither Homebrew nor MacPorts on its PATH.
FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin")
_PROMPT_WITHIN = 120.0

NOT_ALLOWED = Outcome(
    "rejected",
    "not_authorised",
    "macOS does not let terminal-notifier show banners. Allow it in System Settings >"
    " Notifications. If it is not listed there, run this once: open -n"
    ' "$(brew --prefix terminal-notifier)/terminal-notifier.app" --args -message hello',
)
UNCONFIRMED = Check(
    "desktop",
    "permission",
    "note",
    "macOS does not say whether banners are allowed",
    "If `agent-notify send hello` shows none, allow them in System Settings > Notifications.",
)
# Code 4, its own timeout, can come after it has handed the banner over.
_FAILURES = {1: REFUSED, 2: REFUSED, 3: NOT_ALLOWED, 5: REFUSED}


def find() -> str | None:
    path = os.pathsep.join([*os.get_exec_path(), *FOLDERS])
    return shutil.which("terminal-notifier", path=path)


class TerminalNotifier(Backend):
    name = "terminal-notifier"

    def __init__(self, state: Path) -> None:
        self._state = state
        self._unusable = False
        self._posting: set[asyncio.Task[Outcome]] = set()

    async def ready(self) -> Outcome | None:
        return None if find() and not self._unusable else NO_DESKTOP

    async def show(self, alert: Alert, clickable: bool) -> Outcome:
        # The first banner waits on the permission prompt, so being late is no reason to kill it.
        task = asyncio.create_task(self._post(alert, clickable))
        self._posting.add(task)
        task.add_done_callback(self._posting.discard)
        await asyncio.wait([task], timeout=SHOW_WITHIN)
        outcome = task.result() if task.done() else NO_ANSWER
        if outcome.status == "rejected":
            return outcome
        return outcome._replace(handle=self.handle_for(alert))

    async def withdraw(self, handle: str) -> None:
        name, _, token = handle.partition(" ")
        if name == self.name:
            with suppress(OSError):
                await _run("-remove", f"{APP}-{token}", within=SHOW_WITHIN)

    def showing(self) -> bool:
        return bool(self._posting)

    async def can_click(self) -> bool:
        return True

    async def checks(self) -> list[Check]:
        with suppress(OSError):
            _, version = await _run("-version", within=READY_WITHIN)
            if re.search(r" [12]\.\d", version):
                detail = "terminal-notifier 2 reports no refusal, and its clicks may do nothing"
                fix = "Run `brew upgrade terminal-notifier`."
                return [Check("desktop", "permission", "note", detail, fix)]
            code, report = await _run("-diagnose", within=SHOW_WITHIN)
            if code == 3 or re.search(r"alert style +none", report):
                return [broken(NOT_ALLOWED)]
            if code == 0:
                return [Check("desktop", "permission", "ok", "macOS allows the banners")]
        return [UNCONFIRMED]

    async def close(self) -> None:
        for task in self._posting:
            task.cancel()
        await asyncio.gather(*self._posting, return_exceptions=True)

    async def _post(self, alert: Alert, clickable: bool) -> Outcome:
        # Version 3 refuses an empty message.
        options = ["-title", _literal(alert.title), "-message", _literal(alert.body or " ")]
        options += ["-group", f"{APP}-{alert.token}"]
        if clickable:
            command = shlex.join([*click_command(self._state), alert.token])
            options += ["-execute", _literal(command)]
        try:
            code, _ = await _run(*options, within=_PROMPT_WITHIN)
        except TimeoutError:
            return NO_ANSWER
        except OSError:
            self._unusable = True  # Such as an Intel build on a Mac without Rosetta.
            return NO_DESKTOP
        return _FAILURES.get(code, NO_ANSWER) if code else submitted()


def _literal(text: str) -> str:
    """Values are read as property lists or options, unless a backslash, then dropped, leads."""
    return "\\" + text


async def _run(*options: str, within: float) -> tuple[int, str]:
    return await programs.run_async(find() or TerminalNotifier.name, *options, within=within)
