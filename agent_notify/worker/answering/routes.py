"""The ways that one answer reaches one request. Each is bound to that request for good."""

import asyncio
import json
import time
from contextlib import suppress
from typing import Protocol

from agent_notify import agents
from agent_notify.agents.parts import Answers
from agent_notify.core.offers import Offer
from agent_notify.core.session import Session
from agent_notify.fields import items, pick, text
from agent_notify.system.threads import in_thread

CONNECT_WITHIN, REPLY_WITHIN, EVIDENCE_WITHIN = 3.0, 10.0, 4.0
RESULTS = ("answered", "sent", "too_late", "failed")


class Route(Protocol):
    offer: Offer

    def is_open(self) -> bool: ...

    async def send(self, choice: str) -> str:
        """One of RESULTS. "answered" needs the agent's own evidence."""

    def close(self) -> None: ...


class ToAnAsker(Route):
    """A hook or plugin that waits on loopback. `hook.asker` has the protocol."""

    def __init__(
        self,
        session: Session,
        offer: Offer,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self._session, self.offer, self._reader, self._writer = session, offer, reader, writer

    def is_open(self) -> bool:
        return not (self._reader.at_eof() or self._reader.exception())

    async def send(self, choice: str) -> str:
        began, result = time.time(), "sent"
        with suppress(OSError, ValueError):
            self._writer.write(f"{choice}\n".encode())
            reply = await asyncio.wait_for(self._reader.readline(), REPLY_WITHIN)
            result = reply.decode().strip() or "too_late"
        asking = agents.named(self._session.agent).asking
        while result == "sent" and asking and time.time() - began < EVIDENCE_WITHIN:
            await asyncio.sleep(0.1)
            if await in_thread(asking.has_taken, self._session, began - 0.001):
                return "answered"
        return result if result in RESULTS else "sent"

    def close(self) -> None:
        self._writer.close()


class ToTheAgent(Route):
    def __init__(self, session: Session, answers: Answers, offer: Offer, reference: str) -> None:
        self._session, self._answers = session, answers
        self.offer, self._reference = offer, reference

    def is_open(self) -> bool:
        return True

    async def send(self, choice: str) -> str:
        return await in_thread(self._answers.send, self._session, self._reference, choice)

    def close(self) -> None:
        return


async def find(session: Session, key: str, asker: str) -> Route | None:
    if asker:
        return await _connect(session, asker)
    answers = agents.named(session.agent, session.neutral).answers
    if answers and (found := await in_thread(answers.read, session, key)):
        return ToTheAgent(session, answers, *found)
    return None


async def _connect(session: Session, asker: str) -> Route | None:
    writer = None
    with suppress(OSError, ValueError, OverflowError):
        port, password, proof = asker.split()
        async with asyncio.timeout(CONNECT_WITHIN):
            reader, writer = await asyncio.open_connection("127.0.0.1", int(port), limit=1 << 20)
            writer.write(f"{password}\n".encode())
            said = json.loads(await reader.readline())
        if text(said, "proof") == proof:
            options = [text(each) for each in items(said, "options")]
            flags = pick(said, "is_whole") is not False, pick(said, "denies_all") is True
            return ToAnAsker(session, Offer(str(said.get("text")), options, *flags), reader, writer)
    if writer:
        writer.close()
    return None
