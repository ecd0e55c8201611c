import asyncio
import json
import sys
import uuid

import pytest

from agent_notify.channels.desktop import connect
from agent_notify.core.notices import Alert

_RECORDER = """#!{python}
import json, os, signal, sys
with open({log!r}, "a") as log:
    print(json.dumps({{"args": sys.argv[1:], "stdin": sys.stdin.read()}}), file=log)
{then}
"""


class Sender:
    """A backend in an event loop of its own, as in one run of the worker."""

    def __init__(self, state):
        self._runner = asyncio.Runner()
        self.run = self._runner.run
        self.reactions = []
        self.backend = connect(state, self.reactions.append)

    @property
    def clicks(self):
        return [each.token for each in self.reactions if each.what == "clicked"]

    def ready(self):
        return self.run(self.backend.ready())

    def withdraw(self, handle):
        return self.run(self.backend.withdraw(handle))

    def send(self, *args, **options):
        return self.run(self.sending(*args, **options))

    async def sending(self, *args, **options):
        return await self.backend.ready() or await self.show(*args, **options)

    def show(self, title="Done", body="shop", kind="finished", token=None, clickable=True):
        return self.backend.show(Alert(title, body, kind, token or uuid.uuid4().hex), clickable)

    def sees(self, predicate):
        self.run(asyncio.sleep(0.01))
        return predicate()

    def close(self):
        self.run(self.backend.close())
        self._runner.close()


@pytest.fixture
def new_sender(home):
    senders = []

    def new(state=home.state):
        senders.append(Sender(state))
        return senders[-1]

    yield new
    for sender in senders:
        sender.close()


@pytest.fixture
def recorder(home):
    """Puts a program on PATH that runs the Python in `then`; returns a reader of its calls."""

    def install(name, then=""):
        log = home.write(f"{name}.calls", "")
        home.stand_in(name, _RECORDER.format(python=sys.executable, log=str(log), then=then))
        return lambda: [json.loads(line) for line in log.read_text().splitlines()]

    return install
