"""What the scripted model can do with one request."""

import threading
from dataclasses import dataclass, field

from tests.rig.waiting import eventually

# A command that lasts until the test makes a file in the project.
UNTIL_GO = "touch started; until test -e go; do sleep 0.1; done"


@dataclass
class Say:
    text: str = "Done."


@dataclass
class Call:
    """A tool call. Codex's `exec` takes a string of JavaScript in place of arguments."""

    tool: str
    arguments: dict | str
    namespace: str = ""
    id: str = ""  # Some providers give every call the same one. Without it, each is new.


class Together(list):
    """Several tool calls in one answer."""


@dataclass
class Fail:
    status: int


@dataclass
class Stall:
    """A slow model: it goes on to `then` only once the test releases it."""

    then: Say | Call | Fail = field(default_factory=Say)
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def wait(self, explain=lambda: "The agent never asked for this step."):
        eventually(self.reached.is_set, explain=explain)

    def release(self):
        self.released.set()
