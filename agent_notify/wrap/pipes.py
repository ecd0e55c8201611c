"""Stands between an editor and an agent that it runs on pipes."""

import os
import threading
from collections.abc import Callable
from typing import Protocol

from agent_notify.wrap.acp import Conversation, Lines
from agent_notify.wrap.ending import Ending
from agent_notify.wrap.pump import Pump
from agent_notify.wrap.reporter import Reporter


class Started(Protocol):
    def wait(self) -> Ending: ...


def run(
    start: Callable[[dict[int, int]], Started], reporter: Reporter, warn: Callable[[], None]
) -> Ending:
    """`start` is given the agent's streams. `warn` is called if it never has a session."""
    its_stdin, to_it = os.pipe()
    from_it, its_stdout = os.pipe()
    agent = start({0: its_stdin, 1: its_stdout})
    os.close(its_stdin)
    os.close(its_stdout)
    reporter.begin()
    conversation = Conversation(reporter.report)
    editor_has_left = threading.Event()

    def end_input() -> None:
        editor_has_left.set()
        os.close(to_it)

    def end_output() -> None:
        """The editor sees the end of the stream, or the agent that nobody reads it."""
        os.close(from_it)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)

    Pump(0, to_it, Lines(conversation.from_the_editor, reporter.report).look, end_input)
    output = Pump(from_it, 1, Lines(conversation.from_the_agent, reporter.report).look, end_output)
    ending = agent.wait()
    output.drain()
    conversation.end("" if ending.was_stopped or editor_has_left.is_set() else ending.cause)
    if not conversation.has_reported:
        warn()
    return ending
