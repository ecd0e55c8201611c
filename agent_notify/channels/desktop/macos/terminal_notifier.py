"""macOS banners through terminal-notifier 2 or 3, or through our own copy of its app."""

import asyncio
import re
import shlex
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
from agent_notify.channels.desktop.macos import app
from agent_notify.core.checks import Check
from agent_notify.core.notices import Alert, Outcome
from agent_notify.paths import APP
from agent_notify.system import programs

_PROMPT_WITHIN = 120.0

UNCONFIRMED = Check(
    "desktop",
    "permission",
    "note",
    "macOS does not say whether banners are allowed.",
    "If `agent-notify send hello` shows none, allow them in System Settings > Notifications.",
)
_HANDED_OVER = Outcome(
    "submitted",
    "unconfirmed",
    "terminal-notifier 2 does not say whether it was shown. If not, allow its banners in System"
    " Settings > Notifications.",
)
_NOT_AUTHORISED = 3
# Code 4, its own timeout, can come after it has handed the banner over.
_FAILURES = {1: REFUSED, 2: REFUSED, 5: REFUSED}


class TerminalNotifier(Backend):
    def __init__(self, state: Path, is_our_copy: bool) -> None:
        self._state = state
        self._is_our_copy = is_our_copy
        self._unusable = False
        self._posting: set[asyncio.Task[Outcome]] = set()

    @property
    def name(self) -> str:
        return app.path(self._state).name if self._is_our_copy else app.PROGRAM

    async def ready(self) -> Outcome | None:
        return None if self._program() and not self._unusable else NO_DESKTOP

    async def show(self, alert: Alert, clickable: bool) -> Outcome:
        # The first banner waits on the permission prompt, so being late is no reason to kill it.
        task = asyncio.create_task(self._post(alert, clickable), name=alert.token)
        self._posting.add(task)
        task.add_done_callback(self._posting.discard)
        await asyncio.wait([task], timeout=SHOW_WITHIN)
        outcome = task.result() if task.done() and not task.cancelled() else NO_ANSWER
        if outcome.status == "rejected":
            return outcome
        return outcome._replace(handle=self.handle_for(alert))

    async def withdraw(self, handle: str) -> bool:
        name, _, token = handle.partition(" ")
        if name != self.name:
            return True
        for task in [each for each in self._posting if each.get_name() == token]:
            task.cancel()
        with suppress(OSError):
            code, _ = await self._run("-remove", f"{APP}-{token}", within=SHOW_WITHIN)
            return code == 0
        return False

    def showing(self) -> bool:
        return bool(self._posting)

    async def can_click(self) -> bool:
        return True

    async def checks(self) -> list[Check]:
        with suppress(OSError):
            _, version = await self._run("-version", within=READY_WITHIN)
            if re.search(r" [12]\.\d", version):
                detail = "terminal-notifier 2 reports no refusal, and its clicks may do nothing."
                fix = "Run `brew upgrade terminal-notifier`."
                return [Check("desktop", "permission", "note", detail, fix)]
            code, report = await self._run("-diagnose", within=SHOW_WITHIN)
            if app.NOT_ASKED_YET in report:
                detail = "macOS has not been told whether to allow the banners."
                fix = "Run `agent-notify setup`, and choose Allow when macOS asks."
                return [Check("desktop", "permission", "broken", detail, fix)]
            if code == _NOT_AUTHORISED or re.search(r"alert style +none", report):
                return [broken(self._not_allowed())]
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
            code, _ = await self._run(*options, within=_PROMPT_WITHIN)
        except TimeoutError:
            return NO_ANSWER
        except OSError:
            self._unusable = True  # Such as an Intel build on a Mac without Rosetta.
            return NO_DESKTOP
        if code == _NOT_AUTHORISED:
            return self._not_allowed()
        if code:
            return _FAILURES.get(code, NO_ANSWER)
        is_confirmed = self._is_our_copy or app.hears_refusals(self._program() or "")
        return submitted() if is_confirmed else _HANDED_OVER

    def _not_allowed(self) -> Outcome:
        explanation = (
            f"macOS does not let {APP if self._is_our_copy else app.PROGRAM} show banners. Allow it"
            " in System Settings > Notifications. If it is not listed, run `agent-notify setup`."
        )
        return Outcome("rejected", "not_authorised", explanation)

    def _program(self) -> str | None:
        if not self._is_our_copy:
            return app.find_terminal_notifier()
        binary = app.binary(app.path(self._state))
        return str(binary) if binary.exists() else None

    async def _run(self, *options: str, within: float) -> tuple[int, str]:
        if not (program := self._program()):
            raise FileNotFoundError
        return await programs.run_async(program, *options, within=within)


def _literal(text: str) -> str:
    """Values are read as property lists or options, unless a backslash, then dropped, leads."""
    return "\\" + text
