"""Keeps track of the terminal that each notification leads back to."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from agent_notify import focus, policy
from agent_notify.model import Origin, Presence
from agent_notify.worker.context import Context
from agent_notify.worker.tasks import Tasks

T = TypeVar("T")


class Places:
    def __init__(self, context: Context, tasks: Tasks) -> None:
        self.context, self.tasks = context, tasks
        self._locating: dict[str, asyncio.Task[None]] = {}

    def locate(self, name: str, origin: Origin, cwd: str, at_prompt: bool = False) -> None:
        """Start now, while the processes are still there to be asked."""
        earlier = self._locating.get(name)
        self._locating[name] = self.tasks.start(self._locate(name, origin, cwd, at_prompt, earlier))

    async def terminal(self, name: str) -> focus.Terminal:
        if task := self._locating.get(name):
            await asyncio.wait([task])
        return focus.Terminal(**self.context.history.place(name))

    async def presence(self, name: str) -> Presence:
        return await self.ask(name, lambda terminal: focus.presence.probe(terminal.env))

    async def is_watched(self, name: str) -> bool:
        """That very pane is in front, and somebody is there."""
        in_front = await self.ask(name, focus.in_front)
        return in_front and not policy.is_away(await self.presence(name))

    async def ask(self, name: str, question: Callable[[focus.Terminal], T]) -> T:
        return await asyncio.to_thread(question, await self.terminal(name))

    async def go_to(self, token: str) -> None:
        if notice := self.context.history.notice(token):
            await self.ask(notice.place, focus.go_to)

    async def _locate(
        self,
        name: str,
        origin: Origin,
        cwd: str,
        at_prompt: bool,
        earlier: asyncio.Task[None] | None,
    ) -> None:
        try:
            if earlier:
                await asyncio.wait([earlier])
            known = self.context.history.place(name)
            previous = focus.Terminal(**known) if known else None
            found = await asyncio.to_thread(focus.locate, origin, cwd, previous, at_prompt)
            self.context.history.save_place(name, found, self.context.clock())
        finally:
            if self._locating[name] is asyncio.current_task():
                del self._locating[name]
