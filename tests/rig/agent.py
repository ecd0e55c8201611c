"""What the real agents' drivers share."""

import pytest

from tests.rig.steps import Fail
from tests.rig.waiting import DEADLINE

EVERY_AGENT = (
    "claude", "codex", "opencode-v1", "opencode-v2", "gemini", "copilot", "qwen", "pi", "kilo",
)  # fmt: skip
RUN_WITHIN = 5 * DEADLINE  # One run of Kilo needs about 15 seconds of a core to itself.


class RealAgent:
    """A subclass has the commands: `headless` takes a prompt, and `on_stdin` reads one."""

    FAILURE = (Fail(400), Fail(400))  # These steps end a turn in a failure.
    before = ()  # These words, such as those of `wrap`, come before its command in a terminal.
    MODE_THAT_ASKS = ""  # Under an editor, where the first mode leaves approvals to a model.

    def run(self, prompt, *flags):
        command = self.headless(prompt, *flags)
        return self.home.call(*command, cwd=self.home.project, timeout=RUN_WITHIN)

    def run_on_stdin(self, prompt):
        command = self.on_stdin()
        return self.home.call(*command, input=prompt, cwd=self.home.project, timeout=RUN_WITHIN)


def on_agents(*names):
    """Runs a test once for each of these, as the fixture `agent`."""
    return pytest.mark.parametrize("agent", names, indirect=True)
