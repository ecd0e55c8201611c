"""Notifies through the terminal itself, which works over SSH and in containers with no relay."""

import base64
import os
import select
import sys
import time
from collections.abc import Callable

from agent_notify import terminals
from agent_notify.core.notices import Alert, Outcome
from agent_notify.core.terminal import Terminal
from agent_notify.text import clean, shorten

_BELL = b"\a"
_PATIENCE = 0.5
# A word in a terminal's name says which escape it takes. Any other terminal gets the bell.
_TAKES = {
    "kitty": "osc99", "vscode": "osc99", "iterm": "osc9", "ghostty": "osc777",
    "wezterm": "osc777", "foot": "osc777", "konsole": "osc777", "warp": "osc777",
}  # fmt: skip

_SUBMITTED = Outcome("submitted", "terminal")
_RUNG = Outcome("submitted", "terminal_bell")
_PARTIAL = Outcome("unknown", "terminal_stalled", "The terminal stopped reading part of the way.")
_STOPPED = Outcome("rejected", "terminal_stopped", "The terminal is taking no output: try Ctrl-Q.")
_NOWHERE = Outcome("rejected", "no_terminal", "No open terminal is attached to this session.")


def deliver(outlets: list[Terminal], alert: Alert, escape: str) -> Outcome:
    """The outlets of a pane are its multiplexer's clients, which would drop the pane's escape."""
    deadline = time.monotonic() + _PATIENCE
    outcomes = {_write(each.tty, _sequence(each, alert, escape), deadline) for each in outlets}
    return next((o for o in (_SUBMITTED, _RUNG, _PARTIAL, _STOPPED) if o in outcomes), _NOWHERE)


def shows_banners(outlets: list[Terminal], escape: str) -> bool:
    """Whether one of them would turn its escape into a banner of the system's."""
    # VS Code and its forks show an escape only inside their own window.
    outside = [each for each in outlets if "vscode" not in each.env.get("TERM_PROGRAM", "").lower()]
    return any(escape != "bell" and _taken_by(each) != "bell" for each in outside)


def _sequence(outlet: Terminal, alert: Alert, escape: str) -> bytes:
    known = _taken_by(outlet)
    if escape in ("auto", known, "bell"):
        return _FORMS[known if escape == "auto" else escape](alert)
    # A tmux on the user's own machine, which cannot be seen from here, passes on only the bell.
    return _FORMS[escape](alert) + _BELL


def _taken_by(outlet: Terminal) -> str:
    env = outlet.env
    if terminals.swallows_escapes(outlet):
        return "bell"
    if env.get("TERM", "").startswith(("screen", "tmux")) or "ZELLIJ_PANE_ID" in env:
        return "bell"  # The terminal behind this multiplexer is not known.
    konsole = "konsole" if "KONSOLE_VERSION" in env else ""
    # Every terminal sets TERM afresh, while the others may be inherited from the one that ran it.
    program = env.get("TERM_PROGRAM") or env.get("LC_TERMINAL") or konsole
    for name in (env.get("TERM", ""), program.lower()):
        for word, escape in _TAKES.items():
            if word in name:
                return escape
    return "bell"


def _osc9(alert: Alert) -> bytes:
    text = ": ".join(filter(None, _texts(alert)))
    # A number and a semicolon at the start would be read as a command, such as a progress bar.
    guard = " " if text[:1].isdigit() else ""
    return f"\x1b]9;{guard}{text}\a".encode()


def _osc777(alert: Alert) -> bytes:
    title, body = (text.replace(";", ",") for text in _texts(alert))  # A semicolon ends a field.
    return f"\x1b]777;notify;{title};{body}\a".encode()


def _osc99(alert: Alert) -> bytes:
    title, body = (base64.b64encode(text.encode()).decode() for text in _texts(alert))
    start = f"\x1b]99;i={alert.token}:e=1"
    return f"{start}:d=0;{title}\x1b\\{start}:p=body;{body}\x1b\\".encode()


def _texts(alert: Alert) -> tuple[str, str]:
    """The texts are short enough for one of kitty's chunks, and for a tty to take in one write."""
    return shorten(clean(alert.title), 256), shorten(clean(alert.body), 1024)


_FORMS: dict[str, Callable[[Alert], bytes]] = {
    "osc9": _osc9,
    "osc99": _osc99,
    "osc777": _osc777,
    "bell": lambda alert: _BELL,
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
