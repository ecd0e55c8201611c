"""Notifies through the terminal itself, which works over SSH and in containers with no relay."""

import base64
import os
import select
import sys
import time
from collections.abc import Callable

from agent_notify import focus
from agent_notify.model import Message, Outcome
from agent_notify.text import clean, shorten

_BELL = b"\a"
_PATIENCE = 0.5
# By a word in the terminal's name. The rest get the bell.
_TAKES = {
    "kitty": "osc99", "vscode": "osc99", "iterm": "osc9", "zed": "osc9", "ghostty": "osc777",
    "wezterm": "osc777", "foot": "osc777", "konsole": "osc777", "warp": "osc777",
}  # fmt: skip

_SUBMITTED = Outcome("submitted", "terminal")
_RUNG = Outcome("submitted", "terminal_bell")
_PARTIAL = Outcome("unknown", "terminal_stalled", "The terminal stopped reading part of the way.")
_STOPPED = Outcome("rejected", "terminal_stopped", "The terminal is taking no output: try Ctrl-Q.")
_NOWHERE = Outcome("rejected", "no_terminal", "No open terminal is attached to this session.")
_OFF = Outcome("rejected", "no_terminal", 'The setting desktop.terminal is "off".')


def deliver(terminal: focus.Terminal, message: Message, escape: str) -> Outcome:
    """Write to the clients of a multiplexer directly: it would drop an escape from a pane."""
    if escape == "off":
        return _OFF
    deadline = time.monotonic() + _PATIENCE
    outcomes = set()
    for outlet in focus.outlets(terminal):
        form = _FORMS[_taken_by(outlet.env) if escape == "auto" else escape]
        outcomes.add(_write(outlet.tty, form(message), deadline))
    return next((o for o in (_SUBMITTED, _RUNG, _PARTIAL, _STOPPED) if o in outcomes), _NOWHERE)


def _taken_by(env: dict[str, str]) -> str:
    if env.get("TERM", "").startswith(("screen", "tmux")) or "ZELLIJ_PANE_ID" in env:
        return "bell"  # A multiplexer that could not be looked past.
    konsole = "konsole" if "KONSOLE_VERSION" in env else ""
    # Every terminal sets TERM afresh, while the others may be inherited from the one that ran it.
    program = env.get("TERM_PROGRAM") or env.get("LC_TERMINAL") or konsole
    for name in (env.get("TERM", ""), program.lower()):
        for word, escape in _TAKES.items():
            if word in name:
                return escape
    return "bell"


def _osc9(message: Message) -> bytes:
    text = ": ".join(filter(None, _texts(message)))
    # A number and a semicolon at the start would be read as a command, such as a progress bar.
    return f"\x1b]9;{' ' * text[:1].isdigit()}{text}\a".encode()


def _osc777(message: Message) -> bytes:
    title, body = _texts(message)
    return f"\x1b]777;notify;{title.replace(';', ',')};{body}\a".encode()


def _osc99(message: Message) -> bytes:
    title, body = (base64.b64encode(text.encode()).decode() for text in _texts(message))
    start = f"\x1b]99;i={message.token}:e=1"
    return f"{start}:d=0;{title}\x1b\\{start}:p=body;{body}\x1b\\".encode()


def _texts(message: Message) -> tuple[str, str]:
    """Short enough for one of kitty's chunks, and for a tty to take in one write."""
    return shorten(clean(message.title), 256), shorten(clean(message.body), 1024)


_FORMS: dict[str, Callable[[Message], bytes]] = {
    "osc9": _osc9,
    "osc99": _osc99,
    "osc777": _osc777,
    "bell": lambda message: _BELL,
}


def _write(tty: str, data: bytes, deadline: float) -> Outcome:
    if sys.platform == "win32":
        return _NOWHERE
    rest = data
    try:
        flags = os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK
        with open(os.open(tty, flags), "wb", buffering=0) as device:
            while rest and select.select([], [device], [], _left(deadline))[1]:
                rest = rest[device.write(rest) or 0 :]
                if not _left(deadline):
                    break
    except OSError:
        return _NOWHERE if rest == data else _PARTIAL
    if rest:
        return _STOPPED if rest == data else _PARTIAL
    return _RUNG if data == _BELL else _SUBMITTED


def _left(deadline: float) -> float:
    return max(0, deadline - time.monotonic())
