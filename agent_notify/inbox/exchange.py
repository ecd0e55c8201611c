"""Sending and receiving, as the MCP tools and the command line both do them."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from agent_notify.core.session import Session
from agent_notify.errors import UserError
from agent_notify.inbox import directory
from agent_notify.inbox.store import Inbox, Message, new_id, storable
from agent_notify.spool.records import Spool

MAX_TEXT = 64 * 1024
MAX_REQUEST_ID = 256
POLL = 0.1
COMMAND_LINE = "command-line"
OFFLINE = (
    "That session is offline: it has been quit, and gets the message only if it is resumed. A new "
    "session can be written to once it has had its first prompt."
)


def send(
    inbox: Inbox, sessions: list[Session], sender: str, to: str, text: str, **options: str | None
) -> dict[str, Any]:
    """Store a message for one of `sessions`. The options are `request_id` and `reply_to`."""
    text = storable(text)
    to = storable(to)
    reply_to = options.get("reply_to") or None
    request_id = storable(options.get("request_id") or new_id())
    _check(text, request_id)
    # A retry goes where the first try went, whoever else has come to fit the name since.
    earlier = inbox.requested(sender, request_id)
    same = [
        s for s in sessions if earlier and (earlier.addressed, earlier.recipient) == (to, s.key)
    ]
    recipient = same[0] if same else directory.find(sessions, to)
    if reply_to and not earlier:
        _check_reply(inbox, sender, reply_to)
    new = Message(
        new_id(), sender, request_id, to, recipient.key, reply_to, time.time(), None, None, text
    )
    inbox.note_session(recipient)
    message = inbox.add(new)
    if (message.recipient, message.reply_to, message.text) != (new.recipient, reply_to, text):
        raise UserError(
            f"The request id {request_id!r} was already used for another message. Use a new one."
        )
    with suppress(OSError):  # It is stored, and the next worker to run will find it.
        Spool(inbox.state, recipient.login).wake_or_start()
    state = directory.state(recipient)
    result = progress(message) | {"replayed": message.id != new.id, "recipient_state": state}
    return result | {"note": OFFLINE} if state == "offline" else result


def wait(inbox: Inbox, recipient: str, seconds: float, pause: Callable[[float], object]) -> None:
    """Wait until a message is pending, the time is up, or `pause` returns true."""
    end = time.monotonic() + seconds
    while not inbox.pending(recipient) and time.monotonic() < end and not pause(POLL):
        pass


def contents(message: Message) -> dict[str, Any]:
    sender = message.sender.partition(":")[2] or COMMAND_LINE
    return {"id": message.id, "from": sender, "text": message.text, "sent_at": message.sent_at}


def progress(message: Message) -> dict[str, Any]:
    return {"id": message.id, "to": message.recipient.partition(":")[2], "state": message.state}


def _check(text: str, request_id: str) -> None:
    if not text.strip():
        raise UserError("The message is empty, so nothing was stored. Give it some text.")
    if len(text.encode()) > MAX_TEXT:
        raise UserError(
            "The message is larger than 64 KiB, so nothing was stored. Put it in a file and send "
            "the file's path."
        )
    if len(request_id.encode()) > MAX_REQUEST_ID:
        raise UserError(f"The request id is longer than {MAX_REQUEST_ID} bytes. Use a UUID.")


def _check_reply(inbox: Inbox, sender: str, id: str) -> None:
    try:
        inbox.get(id, sender or None)
    except UserError as error:
        raise UserError(f"The reply was not stored. {error}") from None
