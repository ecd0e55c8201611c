import contextlib
import time

import pytest

from agent_notify.inbox.store import Inbox, Message, new_id
from tests.rig.mcp import grant


@pytest.fixture
def inbox(home):
    grant(home, "mcp", "inbox")
    with contextlib.closing(Inbox(home.state)) as inbox:
        yield inbox


@pytest.fixture
def store(inbox):
    """Stores a message, and rings for no worker."""

    def store(recipient, text="A confidential message", sender="", at=None):
        names = (new_id(), sender, new_id(), recipient, recipient)
        return inbox.add(Message(*names, None, at or time.time(), None, None, text))

    return store
