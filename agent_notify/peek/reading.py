"""Reads what a session waits for, from its agent's own record or from its pane."""

from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import NamedTuple

from agent_notify import agents, terminals
from agent_notify.agents.records import Entry
from agent_notify.core.offers import Offer
from agent_notify.core.session import Session
from agent_notify.core.terminal import Terminal
from agent_notify.peek import calls
from agent_notify.system import faults, processes
from agent_notify.system.threads import Patience
from agent_notify.text import clean

SOURCES = ("request", "message", "pane")
MOST_CALLS = 10
PANE_LINES = 40
# These wait for a subagent, whose own call is the one that asks.
_DELEGATING = ("agent", "task", "subagent", "invoke_agent", "wait_agent")

Word = Callable[[Offer], str]  # It words a request as `answer` does.
_patience = Patience(2.0)


class Peek(NamedTuple):
    text: str
    source: str  # It is one of SOURCES.


def from_the_agent(session: Session, word: Word) -> Peek | None:
    record = agents.named(session.agent, session.neutral).record
    if not record or session.host:
        return None
    with faults.noted(f"The record of {session.agent} could not be read", OSError):
        return _patience.call(session.key, lambda: _read(session, record.entries(session), word))
    return None


def from_the_pane(terminal: Terminal) -> Peek | None:
    lines = [line.rstrip() for line in clean(terminals.screen(terminal), lines=True).split("\n")]
    # A program that fills its pane leaves many empty rows.
    kept = [line for before, line in zip(["", *lines], lines, strict=False) if line or before]
    text = "\n".join("\n".join(kept).rstrip().split("\n")[-PANE_LINES:])
    return Peek(text, "pane") if text else None


def _read(session: Session, entries: Iterable[Entry], word: Word) -> Peek | None:
    """Only the latest turn counts: a message from before the last prompt would mislead."""
    is_blocked = bool(session.wait and session.wait.is_blocked)
    settled = set()
    open_calls = []
    message = ""
    for entry in takewhile(lambda entry: entry.kind != "prompt", entries):
        if entry.kind == "message":
            message = message or entry.text.strip()
        elif entry.call not in settled:
            settled.add(entry.call)
            if entry.kind == "call" and entry.text.lower() not in _DELEGATING:
                open_calls.append(entry)
        if message and not is_blocked:
            break
    if is_blocked and open_calls:
        folder = _folder(session)
        worded = [calls.in_words(each, folder, word) for each in open_calls[::-1][:MOST_CALLS]]
        return Peek(_fit_to_show("\n\n".join(worded)), "request")
    return Peek(_fit_to_show(message), "message") if message else None


def _folder(session: Session) -> str:
    alive = processes.existing([session.pid] if processes.is_visible(session) else [])
    return session.cwd or next((processes.ask(process.cwd, "") for process in alive), "")


def _fit_to_show(text: str) -> str:
    cut = text if len(text) <= calls.LONGEST else f"{text[: calls.LONGEST]}…"
    return clean(cut.expandtabs(4), lines=True)
