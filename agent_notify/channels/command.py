"""[command.NAME]: a program of the user's, which gets each alert as JSON on its stdin."""

import asyncio
import json
import os
import shutil
import subprocess
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from agent_notify.channels import webhook
from agent_notify.channels.base import Channel, Claim
from agent_notify.config import keys
from agent_notify.core.checks import Check
from agent_notify.core.events import KINDS
from agent_notify.core.notices import DETAILS, WITHDRAWN, Alert, Outcome
from agent_notify.core.policy import ChannelRules
from agent_notify.core.settings import Command
from agent_notify.core.terminal import Terminal
from agent_notify.system import programs
from agent_notify.system.threads import in_thread

STOPPED_AFTER = 10.0
HEARD_OUT_FOR = 0.5  # The caller of `send` waits no longer than this for a command.
AT_ONCE = 4
RAN = Outcome("submitted", "ran")
STARTED = Outcome("submitted", "started")


class CommandChannel(Channel):
    grant = "desktop"

    def __init__(
        self,
        name: str,
        settings: Command,
        start: Callable[[Coroutine[Any, Any, object]], "asyncio.Task[Any]"],
        complain: Callable[[str], None],
    ) -> None:
        """`start` keeps work going in the background, and `complain` puts a line in `log`."""
        self.name = keys.spell(("command", name))
        self.rules = ChannelRules(
            settings.kinds, settings.detail, after=settings.after, is_a_command=True
        )
        self._table = name
        self._settings = settings
        self._start = start
        self._complain = complain
        self._turns = asyncio.Semaphore(AT_ONCE)

    async def ready(self) -> Outcome | None:
        return None

    async def send(self, alert: Alert, terminal: Terminal, claim: Claim) -> Outcome | None:
        event = webhook.as_json(alert, self.rules.detail)
        if alert.kind not in KINDS:
            return await self._run_for_a_caller(event) if claim("") else None
        # The handle is all that a later worker has for the end. It is stored, as text never is.
        has_text = DETAILS.index(self.rules.detail) > DETAILS.index("title")
        handle = json.dumps(event | {"ended": True} | ({"body": ""} if has_text else {}))
        async with self._turns:
            if not claim(handle):
                return None
            outcome = await self._run(json.dumps(event))
        return outcome if outcome.reason == "no_program" else outcome._replace(handle=handle)

    async def withdraw(self, handle: str) -> Outcome:
        async with self._turns:
            outcome = await self._run(handle)
        return WITHDRAWN if outcome is RAN else outcome._replace(status="suppressed")

    async def can_navigate(self, terminal: Terminal) -> bool:
        return False

    def has_buttons(self) -> bool:
        return False

    def checks(self) -> list[Check]:
        return [check(self._table, self._settings)]

    async def _run_for_a_caller(self, event: dict[str, object]) -> Outcome:
        running = self._start(self._run(json.dumps(event)))
        if (await asyncio.wait([running], timeout=HEARD_OUT_FOR))[0]:
            return Outcome(*running.result())

        async def note_a_failure() -> None:
            if (outcome := await running) is not RAN:
                self._complain(f"{self.name}: {outcome.explanation}")

        self._start(note_a_failure())
        return STARTED

    async def _run(self, line: str) -> Outcome:
        words = _words(self._settings)
        try:
            code = await in_thread(_run_to_its_end, words, f"{line}\n".encode())
        except subprocess.TimeoutExpired:
            return Outcome(
                "unknown", "timeout", f"It was stopped after {STOPPED_AFTER:.0f} seconds."
            )
        except OSError as error:
            return Outcome(
                "rejected", "no_program", f"{words[0]} does not start: {error.strerror}."
            )
        return Outcome("unknown", "command_failed", f"It exited with {code}.") if code else RAN


def check(name: str, settings: Command) -> Check:
    subject = keys.spell(("command", name))
    fix = f"Run `agent-notify config set {subject}.run COMMAND`."
    if not settings.run:
        return Check(subject, "program", "broken", "It has nothing to run.", fix)
    if found := shutil.which(program := _words(settings)[0]):
        return Check(subject, "program", "ok", found)
    return Check(subject, "program", "broken", f"{program} is not a program that can be run.", fix)


def _words(settings: Command) -> list[str]:
    """A program's relative path starts from the home folder, and never from a project's."""
    program, *arguments = (os.path.expanduser(word) for word in settings.run)
    if os.path.dirname(program):
        program = os.path.join(os.path.expanduser("~"), program)
    return [program, *arguments]


def _run_to_its_end(words: list[str], stdin: bytes) -> int:
    """Its output goes nowhere, so no amount of it costs anything."""
    process = programs.start(words, subprocess.PIPE, subprocess.DEVNULL)
    try:
        process.communicate(stdin, STOPPED_AFTER)
    except subprocess.TimeoutExpired:
        programs.kill_with_its_children(process)
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=1)
        raise
    return process.returncode
