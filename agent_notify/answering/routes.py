"""The ways that one answer reaches one request. Each is bound to that request for good."""

import asyncio
import json
import logging
import time
from contextlib import suppress
from typing import Any, Protocol

from agent_notify import agents
from agent_notify.agents.parts import DaemonClient, Pending
from agent_notify.core.offers import DENY, TOO_LONG, Offer
from agent_notify.core.session import Session
from agent_notify.fields import text
from agent_notify.system.threads import in_thread

CONNECT_WITHIN = 3.0
REPLY_WITHIN = 10.0
EVIDENCE_WITHIN = 4.0
RESULTS = ("answered", "sent", "too_late", "failed")
DENIED = "The user denied this request."  # The model reads this.
UNKNOWN_SHAPE = "It has a shape that this release does not know."
OLD_PLUGIN = "Its plugin is of an earlier release. Run `agent-notify setup`, and restart the agent."

Json = dict[str, Any]


class Route(Protocol):
    offer: Offer
    reference: str  # It tells this request from another that the session knows by the same key.
    call: str  # This tool call asks, if that is known.

    def is_open(self) -> bool: ...

    async def send(self, choice: str, reason: str) -> str:
        """One of RESULTS. "answered" needs the agent's own evidence."""

    def close(self) -> None: ...


class ToAnAsker(Route):
    """A hook or plugin that waits on loopback. `hook.answer_listener` has the protocol."""

    reference = call = ""

    def __init__(
        self,
        session: Session,
        offer: Offer,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self._session = session
        self.offer = offer
        self._reader = reader
        self._writer = writer

    def is_open(self) -> bool:
        return not (self._reader.at_eof() or self._reader.exception())

    async def send(self, choice: str, reason: str) -> str:
        line = choice
        if choice == DENY and self.offer.takes_reason:
            message = f"{DENIED} They say: {reason}" if reason else DENIED
            line = f"{choice} {json.dumps(message)}"
        began = time.time()
        result = "sent"
        with suppress(OSError, ValueError):
            self._writer.write(f"{line}\n".encode())
            reply = await asyncio.wait_for(self._reader.readline(), REPLY_WITHIN)
            result = reply.decode().strip() or "too_late"
        hook = agents.named(self._session.agent).waiting_hook
        while result == "sent" and hook and time.time() - began < EVIDENCE_WITHIN:
            await asyncio.sleep(0.1)
            if await in_thread(hook.has_taken, self._session, began - 0.001):
                return "answered"
        return result if result in RESULTS else "sent"

    def close(self) -> None:
        self._writer.close()


class ToTheAgent(Route):
    def __init__(
        self, session: Session, client: DaemonClient, offer: Offer, pending: Pending
    ) -> None:
        self._session = session
        self._client = client
        self.offer = offer
        self.reference = pending.reference
        self.call = pending.call

    def is_open(self) -> bool:
        return True

    async def send(self, choice: str, reason: str) -> str:
        return await in_thread(self._client.send, self._session, self.reference, choice)

    def close(self) -> None:
        return


async def find(session: Session, key: str, kind: str, asker: str) -> list[Route]:
    """One for each of the agent's requests that the session knows by this key."""
    if asker:
        route = await _connect(session, kind, asker)
        return [route] if route else []
    client = agents.named(session.agent, session.neutral).daemon_client
    if not client:
        return []
    return [
        ToTheAgent(session, client, _offer(session, kind, each.request, each.session_folder), each)
        for each in await in_thread(client.read, session, key)
    ]


async def _connect(session: Session, kind: str, asker: str) -> Route | None:
    writer = None
    with suppress(OSError, ValueError, OverflowError, RecursionError):
        port, password, proof = asker.split()
        async with asyncio.timeout(CONNECT_WITHIN):
            reader, writer = await asyncio.open_connection("127.0.0.1", int(port), limit=1 << 20)
            writer.write(f"{password}\n".encode())
            said = json.loads(await reader.readline())
        if text(said, "proof") == proof:
            return ToAnAsker(session, _askers_offer(session, kind, said), reader, writer)
    if writer:
        writer.close()
    return None


def _askers_offer(session: Session, kind: str, said: Json) -> Offer:
    if "request" not in said:  # The text that such a plugin sends may be another request's.
        return _unread(kind, OLD_PLUGIN)
    if said["request"] is None:
        offer = _unread(kind, TOO_LONG)
    else:
        offer = _offer(session, kind, said["request"], session.cwd)
    offer.takes_reason = True
    return offer


def _offer(session: Session, kind: str, request: Json, session_folder: str) -> Offer:
    try:
        if offers := agents.named(session.agent, session.neutral).offers:
            return offers.offer(request, session_folder)
    except Exception:
        logging.exception("A request cannot be read")
    return _unread(kind, UNKNOWN_SHAPE)


def _unread(kind: str, gap: str) -> Offer:
    return Offer(is_question=kind == "question", gap=gap, denies_all=True)
